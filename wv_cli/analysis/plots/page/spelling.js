// Finding the words that a text spells, begins or nearly spells.

import { words } from "./data.js";

const OFFERS = 8;
const LONGEST_TYPO = 60; // letters; the cost of a comparison grows with the square of this
// Accents, and the vowel points and stretches that Hebrew, Arabic and Syriac usually leave out.
// The marks of other scripts, such as Devanagari's vowels, make another word.
const OPTIONAL_MARKS = /(?=\p{Mn})[\u0300-\u036f\u0590-\u074f]|\u0640/gu;

const folded = (text) => text.normalize("NFC").toLowerCase().trim().replace(/\s+/g, "_");
const unmarked = (text) => text.normalize("NFKD").replace(OPTIONAL_MARKS, "");

let spellings;

function spelled() {
  spellings ??= words.map(folded).map((exact) => ({ exact, loose: unmarked(exact) }));
  return spellings;
}

/** The word as it is spelled, or else in another case or without its marks; null if there is none. */
export function find(text) {
  const wanted = folded(text);
  const bare = unmarked(wanted);
  let word = words.indexOf(text);
  if (word < 0) word = words.indexOf(text.trim());
  if (word < 0 && wanted) word = spelled().findIndex(({ exact }) => exact === wanted);
  if (word < 0 && bare) word = spelled().findIndex(({ loose }) => loose === bare);
  return word < 0 ? null : word;
}

/** How many letters must be added, dropped, changed or swapped, or Infinity if that is over `most`. */
function edits(one, other, most) {
  if (Math.abs(one.length - other.length) > most) return Infinity;
  let earlier = [];
  let last = Array.from({ length: other.length + 1 }, (_, j) => j);
  for (let i = 1; i <= one.length; i++) {
    const row = [i];
    for (let j = 1; j <= other.length; j++) {
      const changed = last[j - 1] + (one[i - 1] === other[j - 1] ? 0 : 1);
      const isSwap = i > 1 && j > 1 && one[i - 1] === other[j - 2] && one[i - 2] === other[j - 1];
      row[j] = Math.min(
        last[j] + 1,
        row[j - 1] + 1,
        changed,
        isSwap ? earlier[j - 2] + 1 : changed,
      );
    }
    if (Math.min(...row) > most) return Infinity;
    [earlier, last] = [last, row];
  }
  return last.at(-1) > most ? Infinity : last.at(-1);
}

/** The nearest spellings first. Among those, one that only lacks a letter is the likeliest slip. */
export function closeTo(text) {
  const wanted = unmarked(folded(text));
  if (wanted.length < 3 || wanted.length > LONGEST_TYPO) return [];
  const most = wanted.length > 5 ? 2 : 1;
  const close = spelled().flatMap(({ loose }, word) => {
    const distance = edits(wanted, loose, most) - (loose.length > wanted.length ? 0.5 : 0);
    return distance < Infinity ? [{ word, distance }] : [];
  });
  close.sort((one, other) => one.distance - other.distance);
  return close.slice(0, OFFERS).map(({ word }) => word);
}

/**
 * The words to offer for a text. It `begins` the first of them, or a part of it as in new_york,
 * unless they are all guesses: close spellings, and words that merely hold the text.
 */
export function offersFor(text) {
  const wanted = unmarked(folded(text));
  const [same, begun, partBegun, holding] = [[find(text) ?? []].flat(), [], [], []];
  spelled().forEach(({ loose }, word) => {
    if (!wanted || !loose.includes(wanted)) return;
    if (loose === wanted) same.push(word);
    else if (loose.startsWith(wanted)) begun.push(word);
    else (loose.includes(`_${wanted}`) ? partBegun : holding).push(word);
  });
  const sure = [...same, ...begun, ...partBegun];
  const offered = new Set([...(sure.length ? sure : closeTo(text)), ...holding]);
  return { offered: [...offered].slice(0, OFFERS), begins: sure.length > 0 };
}
