// The dots of all words. From afar they are many, so they are drawn once and then only copied.

import { groupOf, NONE, points, words } from "./data.js";

const LARGEST_COPY = 2600; // pixels across
const MOST_STRETCH = 1.7; // of the copy, while the view moves
const BORDER = 6;

const byGroup = [...words.keys()].sort((one, other) => groupOf[other] - groupOf[one]);

export class Dots {
  #theme;
  #alphaOf;
  #copy = null;

  /** `alphaOf` tells how strong the dots of a group are. */
  constructor(theme, alphaOf) {
    this.#theme = theme;
    this.#alphaOf = alphaOf;
  }

  draw(context, view) {
    if (words.length < 1500 || view.scale * devicePixelRatio > LARGEST_COPY) {
      this.#drawEach(context, view);
      return;
    }
    const stretch = view.scale / (this.#copy?.scale ?? 0);
    const isClose = view.isMoving && Math.max(stretch, 1 / stretch) < MOST_STRETCH;
    if (stretch !== 1 && !isClose) this.#makeCopy(view.scale);
    const side = this.#copy.side * (view.scale / this.#copy.scale);
    const sharp = (place) => Math.round(place * devicePixelRatio) / devicePixelRatio;
    const left = sharp((view.width - side) / 2 - view.x * view.scale);
    const top = sharp((view.height - side) / 2 - view.y * view.scale);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.#copy.canvas, left, top, side, side);
  }

  #makeCopy(scale) {
    const canvas = this.#copy?.canvas ?? document.createElement("canvas");
    canvas.width = canvas.height = Math.ceil((scale + 2 * BORDER) * devicePixelRatio);
    const side = canvas.width / devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    this.#drawEach(context, { x: 0, y: 0, scale, width: side, height: side });
    this.#copy = { canvas, scale, side };
  }

  #drawEach(context, view) {
    const spacing = view.scale / Math.sqrt(words.length);
    const radius = Math.min(Math.max(0.55 * Math.sqrt(spacing), 1), 3.8);
    let group = null;
    for (const word of byGroup) {
      const x = (points[2 * word] - view.x) * view.scale;
      const y = (points[2 * word + 1] - view.y) * view.scale;
      if (Math.abs(x) > view.width / 2 + radius || Math.abs(y) > view.height / 2 + radius) continue;
      if (groupOf[word] !== group) {
        group = groupOf[word];
        context.fillStyle = group === NONE ? this.#theme.muted : this.#theme.dots[group];
        context.globalAlpha = this.#alphaOf(group);
      }
      context.beginPath();
      context.arc(x + view.width / 2, y + view.height / 2, radius, 0, 2 * Math.PI);
      context.fill();
    }
    context.globalAlpha = 1;
  }
}
