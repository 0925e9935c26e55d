// Which labels fit at a scale. The choice does not depend on where the view is, so panning never
// changes it, and zooming in only adds to it.

import { points, words } from "./data.js";

export const LABEL_HEIGHT = 16;

const LEVELS_PER_DOUBLING = 3;
const CELL = 96;
const LONGEST_LABEL = 32;

export function labelOf(word) {
  const text = words[word];
  if (text.length <= LONGEST_LABEL) return text;
  const letters = [...text];
  return `${letters.slice(0, LONGEST_LABEL / 2).join("")}…${letters.slice(-12).join("")}`;
}

/** Boxes, each with its middle at x and y, in a grid that finds overlaps quickly. */
export class Boxes {
  #cells = new Map();

  #someCell({ x, y, width, height }, visit) {
    for (let i = Math.floor((x - width / 2) / CELL); i * CELL <= x + width / 2; i++) {
      for (let j = Math.floor((y - height / 2) / CELL); j * CELL <= y + height / 2; j++) {
        if (visit(i * 32749 + j)) return true;
      }
    }
    return false;
  }

  isFree(box) {
    const overlaps = (other) =>
      2 * Math.abs(box.x - other.x) < box.width + other.width &&
      2 * Math.abs(box.y - other.y) < box.height + other.height;
    return !this.#someCell(box, (cell) => this.#cells.get(cell)?.some(overlaps));
  }

  add(box) {
    this.#someCell(box, (cell) => {
      if (!this.#cells.get(cell)?.push(box)) this.#cells.set(cell, [box]);
    });
  }
}

export class Labels {
  #levels = [];
  #widths = new Float32Array(words.length);
  #measure;
  #leastScale;
  #margin;

  /** Earlier `candidates` are labelled first. `measure` gives the width of a text. */
  constructor(candidates, measure, leastScale) {
    this.candidates = candidates;
    this.#measure = measure;
    this.#leastScale = leastScale;
    this.#margin = candidates.length > 300 ? 14 : 4; // a crowded map needs air between labels
  }

  width(word) {
    this.#widths[word] ||= this.#measure(labelOf(word));
    return this.#widths[word];
  }

  /** Labels that are apart at a level's scale are also apart at any larger one. */
  at(scale) {
    const level = Math.max(
      0,
      Math.floor(Math.log2(scale / this.#leastScale) * LEVELS_PER_DOUBLING),
    );
    while (this.#levels.length <= level) this.#levels.push(this.#nextLevel());
    return this.#levels[level];
  }

  #nextLevel() {
    const shown = new Set(this.#levels.at(-1));
    if (shown.size === this.candidates.length) return this.#levels.at(-1);
    const scale = this.#leastScale * 2 ** (this.#levels.length / LEVELS_PER_DOUBLING);
    const taken = new Boxes();
    const boxOf = (word, width) => ({
      x: points[2 * word] * scale,
      y: points[2 * word + 1] * scale,
      width: width + this.#margin * 1.5,
      height: LABEL_HEIGHT + this.#margin,
    });
    for (const word of shown) taken.add(boxOf(word, this.width(word)));
    for (const word of this.candidates) {
      if (shown.has(word) || !taken.isFree(boxOf(word, 0))) continue; // saves measuring most
      const box = boxOf(word, this.width(word));
      if (!taken.isFree(box)) continue;
      taken.add(box);
      shown.add(word);
    }
    return [...shown];
  }
}
