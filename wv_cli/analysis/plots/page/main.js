// The panel, and the address, which holds all that is shown: #word=…&a=…&b=…&c=…&group=…&view=…

import {
  clustered,
  dotColour,
  font,
  fontFile,
  groupOf,
  groups,
  method,
  models,
  opensAt,
  words,
} from "./data.js";
import { WordMap, withoutStrays } from "./map.js";
import { complete, notOnMap, quoted } from "./search.js";
import { closeTo, find } from "./spelling.js";

const ANSWERS = 5;
const SPELLINGS = 3;
const LONGEST_LEGEND = 200;
const FEW_WORDS = 100; // all of their labels fit on the whole map

const byId = (id) => document.getElementById(id);
const fields = ["a", "b", "c"].map(byId);
// `missing` is a text that was asked for in place of `word`, and that the map lacks.
const state = { word: null, missing: null, analogy: null, group: null };
const isSecondClick = (event) => event.detail > 1; // The first has changed what lies under it.
const members = groups.map(() => []);
for (const [word, group] of groupOf.entries()) members[group]?.push(word);

const soughtText = () => words[state.word] ?? state.missing ?? "";

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// ---- The address

let addressTimer;

/** All of the address but the view. */
function shownAddress() {
  const address = new URLSearchParams();
  if (soughtText()) address.set("word", soughtText());
  for (const [place, word] of (state.analogy ?? []).entries()) {
    address.set(fields[place].id, words[word]);
  }
  if (state.group !== null) address.set("group", groups[state.group]);
  return `${address}`;
}

function writeAddress(how) {
  clearTimeout(addressTimer);
  const { x, y, zoom } = map.target;
  const view = `view=${[x.toFixed(6), y.toFixed(6), zoom.toPrecision(5)].map(Number)}`;
  const url = new URL(location);
  url.hash = [shownAddress(), view].filter(Boolean).join("&");
  history[how](null, "", url);
}

async function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const named = (key) => (address.has(key) ? find(address.get(key)) : null);
  const analogy = fields.map((field) => named(field.id));
  const group = groups.indexOf(address.get("group"));
  state.word = location.hash ? named("word") : opensAt;
  state.missing = (state.word === null && address.get("word")?.trim()) || null;
  state.analogy = analogy.includes(null) ? null : analogy;
  state.group = group < 0 ? null : group;
  for (const field of fields) field.value = address.get(field.id) ?? "";
  const [x, y, zoom] = (address.get("view") ?? "").split(",").map(Number);
  const shown = await show();
  const unknown = fields.find((field, place) => field.value.trim() && analogy[place] === null);
  if (unknown) showMissing(byId("remark"), unknown.value, (word) => fillIn(unknown, word));
  map.moveTo(Number.isFinite(x + y + zoom) ? { x, y, zoom } : shown);
  clearTimeout(addressTimer);
}

// ---- Lists of words

function addLink(parent, word, follow) {
  const href = `#${new URLSearchParams({ word: words[word] })}`;
  const link = add(parent, "a", {
    href,
    textContent: words[word],
    title: words[word],
    dir: "auto",
  });
  link.addEventListener("pointerenter", () => map.hover(word));
  link.addEventListener("pointerleave", () => map.hover(null));
  link.addEventListener("focus", () => map.hover(word));
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (!isSecondClick(event)) follow(word);
  });
}

async function openWord(word) {
  await choose(word);
  byId("name").focus(); // the link itself is gone
}

/** Say that the map lacks the text, and offer close spellings, which `follow` takes. */
function showMissing(parent, text, follow) {
  parent.replaceChildren(notOnMap(text));
  const close = closeTo(text).slice(0, SPELLINGS);
  close.forEach((word, place) => {
    parent.append(place ? ", " : " Did you mean ");
    addLink(parent, word, follow);
  });
  if (close.length) parent.append("?");
}

/** A table for each model. A list is words with scores, or else a text that says why not. */
function showLists(parent, lists, measure) {
  parent.replaceChildren();
  const found = lists.filter(Array.isArray);
  const holders = (word) => found.filter((list) => list.some((each) => each.word === word));
  lists.forEach((list, place) => {
    const table = add(parent, "table", { ariaLabel: `${measure} in ${models[place].name}` });
    if (models.length > 1) table.createCaption().textContent = models[place].name;
    if (!Array.isArray(list)) {
      add(table.insertRow(), "td", { textContent: list, className: "note" });
      return;
    }
    for (const { word, score } of list) {
      const row = table.insertRow();
      row.style.setProperty("--score", `${100 * Math.max(score, 0)}%`);
      row.classList.toggle("own", found.length > 1 && holders(word).length === 1);
      addLink(row.insertCell(), word, openWord);
      row.insertCell().textContent = score.toFixed(3);
    }
  });
  return [...new Set(found.flat().map((each) => each.word))];
}

function showNeighbours(word) {
  byId("hint").hidden = word !== null || state.missing !== null;
  byId("missing").replaceChildren();
  if (state.missing !== null) showMissing(byId("missing"), state.missing, openWord);
  byId("chosen").hidden = word === null;
  if (word === null) return showLists(byId("neighbours"), []);
  byId("name").textContent = words[word];
  const group = clustered ? undefined : groups[groupOf[word]];
  byId("about").textContent = [
    group && `In the group ${quoted(group)}.`,
    "Nearest words, by cosine.",
    models.length > 1 && "Those in only one list are bold.",
  ]
    .filter(Boolean)
    .join(" ");
  const lists = models.map((model) => {
    if (!model.has(word)) return "This model lacks the word.";
    const list = model.neighbours(word);
    return list.length ? list : "It has no neighbours here.";
  });
  return showLists(byId("neighbours"), lists, "Neighbours and cosines");
}

async function answersOf(model, analogy) {
  if (model.step === null) return "These vectors are too large for the page; use wv analogy.";
  const missing = analogy.find((word) => !model.has(word));
  if (missing !== undefined) return `This model lacks ${quoted(words[missing])}.`;
  const answers = await model.analogy(analogy, ANSWERS);
  return answers.length ? answers : "The map has no other word.";
}

async function showAnswers(analogy) {
  const lists = analogy ? await Promise.all(models.map((each) => answersOf(each, analogy))) : [];
  if (analogy !== state.analogy) return showAnswers(state.analogy); // It has changed meanwhile.
  const error = 2 * Math.max(...models.map((model) => model.step)); // three standard deviations
  byId("remark").textContent = lists.some(Array.isArray)
    ? `cos(x, B) − cos(x, A) + cos(x, C)${error > 0.001 ? `, to about ±${error.toFixed(3)}` : ""}`
    : "";
  return showLists(byId("answers"), lists, "Answers and scores");
}

// ---- Changes

/** Bring the panel and the map's marks in line with `state`, and return a view that suits it. */
async function show() {
  if (byId("search").value !== soughtText()) byId("search").value = soughtText();
  const answers = await showAnswers(state.analogy);
  const { word, analogy, group } = state;
  const neighbours = showNeighbours(word);
  byId("legend")
    .querySelectorAll("button")
    .forEach((button, place) => {
      button.ariaPressed = place === group;
    });
  if (word !== null) {
    const lines = neighbours.map((other) => [word, other]);
    map.mark({ main: [word], others: neighbours, lines, arrows: [], group });
    return map.viewOf(words.length > FEW_WORDS ? [word, ...neighbours] : []);
  }
  const best = answers.slice(0, 1);
  const arrows = analogy ? [analogy.slice(0, 2), ...best.map((head) => [analogy[2], head])] : [];
  map.mark({ main: arrows.flat(), others: answers, lines: [], arrows, group });
  const inGroup = members[group] ?? [];
  return map.viewOf(analogy ? [...analogy, ...best] : clustered ? withoutStrays(inGroup) : inGroup);
}

/** One step in the browser's history, unless nothing changes but the view. */
async function change(changes, { stay = false } = {}) {
  writeAddress("replaceState");
  const before = shownAddress();
  Object.assign(state, "word" in changes && { missing: null }, changes);
  const isStep = shownAddress() !== before;
  const view = await show();
  if (!stay) map.moveTo(view, { fly: true });
  writeAddress(isStep ? "pushState" : "replaceState");
  if ("word" in changes && soughtText()) byId("panel").scrollTop = 0;
}

/** A group that is shown alone would hide the surroundings of any other word. */
function choose(word) {
  return change({ word, group: groupOf[word] === state.group ? state.group : null });
}

function close() {
  if (soughtText()) change({ word: null }, { stay: true });
  else if (state.analogy || state.group !== null) {
    change({ analogy: null, group: null }, { stay: true });
  }
}

async function solve() {
  const analogy = fields.map((field) => find(field.value));
  const unclear = fields[analogy.indexOf(null)];
  if (!unclear) await change({ analogy, word: null, group: null });
  else {
    unclear.focus();
    if (!unclear.value.trim()) return;
    if (state.analogy) await change({ analogy: null }, { stay: true });
    showMissing(byId("remark"), unclear.value, (word) => fillIn(unclear, word));
  }
  for (const each of [byId("analogy"), unclear ?? byId("question")]) {
    each.scrollIntoView({ block: "nearest" });
  }
}

function fillIn(field, word) {
  field.value = words[word];
  solve();
}

/** Answers and remarks belong to the words that the fields held. */
function dropAnswers() {
  if (!state.analogy) byId("remark").replaceChildren();
  else if (fields.some((field, place) => find(field.value) !== state.analogy[place])) {
    change({ analogy: null }, { stay: true });
  }
}

// ---- Setting up

function addLegend() {
  byId("colours").hidden = groups.length < (clustered ? 2 : 1);
  if (clustered) byId("colours-title").textContent = "Clusters";
  groups.slice(0, LONGEST_LEGEND).forEach((name, group) => {
    const button = add(add(byId("legend"), "li"), "button", { type: "button", title: name });
    button.style.setProperty(
      "--colour",
      dotColour(group, (name) => `var(--${name})`),
    );
    add(button, "bdi", { textContent: name });
    const textContent = members[group].length.toLocaleString("en");
    add(button, "span", { textContent, className: "note" });
    button.addEventListener("click", (event) => {
      if (isSecondClick(event)) return;
      change({ group: group === state.group ? null : group, word: null, analogy: null });
    });
  });
  if (groups.length > LONGEST_LEGEND) {
    const textContent = `and ${groups.length - LONGEST_LEGEND} more`;
    add(byId("colours"), "p", { textContent, className: "note" });
  }
}

document.documentElement.style.setProperty("--models", models.length);
if (font) document.body.style.fontFamily = `${JSON.stringify(font)}, var(--fonts)`;
if (fontFile) document.fonts.add(await new FontFace(font, fontFile).load());
byId("summary").textContent =
  `${words.length.toLocaleString("en")} ${words.length > 1 ? "words" : "word"}` +
  (models.length > 1 ? `, ${models.length} models` : "");
byId("method").textContent = method;
addLegend();

const map = new WordMap(byId("map"), {
  onChoose: (word) => (word === null ? close() : choose(word)),
  onMove() {
    clearTimeout(addressTimer);
    addressTimer = setTimeout(writeAddress, 200, "replaceState");
  },
});

complete(byId("search"), (word) => {
  if (word === null) {
    const missing = byId("search").value.trim();
    if (missing) change({ word, missing }, { stay: true });
    return;
  }
  if (matchMedia("(pointer: coarse)").matches)
    byId("search").blur(); // puts the keyboard away
  else byId("search").select();
  change({ word, group: null });
});
for (const field of fields) {
  field.addEventListener("input", dropAnswers);
  complete(field, solve);
}
byId("question").addEventListener("submit", (event) => {
  event.preventDefault();
  solve();
});
byId("clear").addEventListener("click", close);
byId("zoom-in").addEventListener("click", () => map.zoomBy(2));
byId("zoom-out").addEventListener("click", () => map.zoomBy(1 / 2));
byId("fit").addEventListener("click", () => map.moveTo(map.viewOf([]), { fly: true }));
addEventListener("keydown", (event) => {
  if (event.defaultPrevented) return;
  if (event.key === "Escape") close();
  if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    byId("search").focus();
    byId("search").select();
  }
});
addEventListener("hashchange", readAddress);
await readAddress();
