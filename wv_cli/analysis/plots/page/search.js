// Finding words as they are typed, and the list of completions under an input.

import { words } from "./data.js";

const COMPLETIONS = 8;

const folded = (text) => text.normalize("NFC").toLowerCase().trim().replace(/\s+/g, "_");
const unaccented = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");

let spellings;

function spelled() {
  spellings ??= words.map(folded).map((exact) => ({ exact, loose: unaccented(exact) }));
  return spellings;
}

/** The word as it is spelled, or else in another case or Unicode form; null if there is none. */
export function find(text) {
  const wanted = folded(text);
  let word = words.indexOf(text);
  if (word < 0) word = words.indexOf(text.trim());
  if (word < 0 && wanted) word = spelled().findIndex(({ exact }) => exact === wanted);
  return word < 0 ? null : word;
}

/** The word itself, then those that begin with the text, then those that hold it. */
function completions(text) {
  const wanted = unaccented(folded(text));
  const found = [[find(text) ?? []], [], [], []];
  spelled().forEach(({ loose }, word) => {
    const at = loose.indexOf(wanted);
    if (at >= 0) found[loose === wanted ? 1 : at === 0 ? 2 : 3].push(word);
  });
  return [...new Set(found.flat(2))].slice(0, COMPLETIONS);
}

/** Make `input` a combobox, which calls `choose` with a word. */
export function complete(input, choose) {
  const list = document.createElement("ul");
  Object.assign(list, { id: `${input.id}-completions`, className: "completions", role: "listbox" });
  Object.assign(input, { role: "combobox", autocomplete: "off", spellcheck: false, dir: "auto" });
  input.setAttribute("autocapitalize", "none");
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  list.ariaLabel = "Completions";
  input.after(list);
  let offered = [];
  let active = 0;

  function option(text, place) {
    const item = document.createElement("li");
    Object.assign(item, { id: `${list.id}-${place}`, role: "option" });
    item.appendChild(document.createElement("bdi")).textContent = text;
    item.addEventListener("click", () => accept(place));
    return item;
  }

  function activate(place) {
    active = (place + offered.length) % offered.length;
    for (const item of list.children) item.ariaSelected = item === list.children[active];
    input.setAttribute("aria-activedescendant", list.children[active].id);
  }

  function close() {
    offered = [];
    list.hidden = true;
    input.ariaExpanded = false;
    input.removeAttribute("aria-activedescendant");
  }

  function open() {
    close();
    if (!input.value.trim()) return;
    offered = completions(input.value);
    list.replaceChildren(...offered.map((word, place) => option(words[word], place)));
    if (offered.length) activate(0);
    else list.appendChild(option("No such word on this map", 0)).ariaDisabled = true;
    list.hidden = false;
    input.ariaExpanded = true;
    list.scrollIntoView({ block: "nearest" });
  }

  function accept(place) {
    const word = offered[place];
    input.value = words[word];
    close();
    choose(word);
  }

  close();
  input.addEventListener("input", open);
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return; // these keys then belong to the input method
    if (step && offered.length) activate(active + step);
    else if (step) open();
    else if (event.key === "Escape" && !list.hidden) close();
    else if (event.key === "Enter") {
      if (list.hidden) open();
      if (!offered.length) return;
      accept(active);
    } else return;
    event.preventDefault();
  });
}
