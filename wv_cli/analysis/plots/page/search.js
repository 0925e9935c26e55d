// The list of completions under an input.

import { words } from "./data.js";
import { offersFor } from "./spelling.js";

export const quoted = (text) => `“\u2068${text}\u2069”`; // isolated, as it may run from right to left
export const notOnMap = (text) => `${quoted(text.trim())} is not on this map.`;

/** Make `input` a combobox. It calls `choose` with a word, or with null for a text that is none. */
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
  let active = null; // a guess is never chosen unless the reader moves to it

  function addOption(text, name) {
    const item = list.appendChild(document.createElement("li"));
    Object.assign(item, { id: `${list.id}-${name}`, role: "option" });
    item.appendChild(document.createElement("bdi")).textContent = text;
    return item;
  }

  function activate(place) {
    active = (place + offered.length) % offered.length;
    const chosen = document.getElementById(`${list.id}-${active}`);
    for (const item of list.children) item.ariaSelected = item === chosen;
    input.setAttribute("aria-activedescendant", chosen.id);
    chosen.scrollIntoView({ block: "nearest" });
  }

  function close() {
    [offered, active] = [[], null];
    list.hidden = true;
    input.ariaExpanded = false;
    input.removeAttribute("aria-activedescendant");
  }

  function open() {
    close();
    if (!input.value.trim()) return;
    const found = offersFor(input.value);
    offered = found.offered;
    list.replaceChildren();
    if (!found.begins) addOption(notOnMap(input.value), "none").ariaDisabled = true;
    offered.forEach((word, place) => {
      addOption(words[word], place).addEventListener("click", () => accept(place));
    });
    list.hidden = false;
    input.ariaExpanded = true;
    if (found.begins) activate(0);
    for (const each of [list, input]) each.scrollIntoView({ block: "nearest" });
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
    if (step && offered.length) activate(active === null ? Math.min(step, 0) : active + step);
    else if (step) open();
    else if (event.key === "Escape" && !list.hidden) close();
    else if (event.key === "Enter") {
      if (list.hidden) open();
      if (active === null) choose(null);
      else accept(active);
    } else return;
    event.preventDefault();
  });
  addEventListener("hashchange", close); // The text is then another.
}
