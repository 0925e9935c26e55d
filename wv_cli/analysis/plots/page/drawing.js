// Drawing one frame of the map: dots, lines and labels.

import { arrows, dotColour, groupOf, groups, hueOf, NONE, points, words } from "./data.js";
import { Dots } from "./dots.js";
import { Boxes, LABEL_HEIGHT, Labels, labelOf } from "./labels.js";

const BEYOND = 120; // pixels outside the canvas from which a label may reach in
const FEW = 900; // with no more words in view, any free spot gets a label

const everyWord = words.map((_, word) => word);

/** Places for a label at each of these distances from its dot, best first. */
function around(...gaps) {
  return gaps.flatMap((gap) =>
    [0, 4, 2, 6, 1, 7, 3, 5].map((eighth) => ({
      gap,
      across: Math.round(Math.sin((eighth * Math.PI) / 4)),
      down: -Math.round(Math.cos((eighth * Math.PI) / 4)),
    })),
  );
}

const BESIDE = around(3).slice(0, 4);
const ABOVE = BESIDE.slice(0, 1);
const AROUND = around(6, 11, 26, 46, 70, 98);

export class Drawing {
  #marks = { main: [], others: [], lines: [], arrows: [], group: null };
  #dots;
  #context;
  #leastScale;
  #labels = new Map(); // for each group, and for null
  #drawn = []; // the boxes of the last frame's labels
  #theme;
  #view;

  constructor(canvas, leastScale) {
    this.#context = canvas.getContext("2d", { alpha: false });
    this.#leastScale = leastScale;
    this.restyle();
  }

  /** Read the colours and fonts from the style sheet. */
  restyle() {
    const style = getComputedStyle(this.#context.canvas);
    const value = (name) => style.getPropertyValue(`--${name}`).trim();
    this.#theme = {
      ...Object.fromEntries(["paper", "ink", "muted", "accent"].map((n) => [n, value(n)])),
      dots: groups.map((_, group) => dotColour(group, value)),
      labels: groups.map((_, group) => `oklch(${value("label")} ${hueOf(group)})`),
      plain: `500 ${words.length > 300 ? 12.5 : 14}px ${style.fontFamily}`,
      marked: `600 14px ${style.fontFamily}`,
      main: `700 17px ${style.fontFamily}`,
    };
    this.#labels.clear();
    this.mark(this.#marks);
  }

  /** The `main` and `others` words stand out, and so does a `group`; the rest fades. */
  mark(marks) {
    this.#marks = marks;
    this.#dots = new Dots(this.#theme, (group) => {
      if (marks.group !== null) return group === marks.group ? 0.8 : 0.14;
      return group === NONE || marks.main.length ? 0.4 : 0.8;
    });
  }

  #x(word) {
    return (points[2 * word] - this.#view.x) * this.#view.scale + this.#view.width / 2;
  }

  #y(word) {
    return (points[2 * word + 1] - this.#view.y) * this.#view.scale + this.#view.height / 2;
  }

  #isWithin(x, y, margin) {
    const { width, height } = this.#view;
    return x > -margin && x < width + margin && y > -margin && y < height + margin;
  }

  /** The word whose label is at this spot of the last frame, or else the nearest within reach. */
  wordAt(x, y, reach) {
    const covers = (box) =>
      2 * Math.abs(box.x - x) < box.width && 2 * Math.abs(box.y - y) < box.height;
    return this.#drawn.find(covers)?.word ?? this.#nearest(x, y, reach);
  }

  #nearest(x, y, reach) {
    let [best, least] = [null, reach ** 2];
    for (let word = 0; this.#view && word < words.length; word++) {
      const square = (this.#x(word) - x) ** 2 + (this.#y(word) - y) ** 2;
      if (square < least) [best, least] = [word, square];
    }
    return best;
  }

  /** `view` has the middle x and y, `scale`, `width` and `height` in CSS pixels, and `isMoving`. */
  draw(view, hovered) {
    const context = this.#context;
    const { main, others } = this.#marks;
    this.#view = view;
    this.#drawn = [];
    context.fillStyle = this.#theme.paper;
    context.fillRect(0, 0, view.width, view.height);
    Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    this.#dots.draw(context, view);
    for (const ends of this.#marks.lines) this.#line(ends, this.#theme.muted, 1, 0.5);
    for (const ends of arrows) this.#arrow(ends, this.#theme.muted);
    for (const ends of this.#marks.arrows) this.#arrow(ends, this.#theme.accent);

    const taken = new Boxes();
    const marked = new Set([...main, ...others, ...arrows.flat()]);
    for (const word of [...marked].reverse()) {
      this.#ring(word, main.includes(word) ? 6 : 4.5);
      taken.add(this.#spot(word, 9));
    }
    if (hovered !== null) this.#ring(hovered, 5.5);
    for (const word of marked) this.#markedLabel(word, taken);
    const labels = this.#labelsInUse();
    const steady = labels.at(view.scale);
    if (hovered !== null && !marked.has(hovered) && !steady.includes(hovered)) {
      marked.add(hovered);
      this.#markedLabel(hovered, taken);
    }
    context.font = this.#theme.plain;
    context.globalAlpha = main.length ? 0.9 : 1;
    const place = (word, places) => {
      if (marked.has(word) || !this.#isWithin(this.#x(word), this.#y(word), BEYOND)) return;
      const boxes = this.#boxes(word, labels.width(word) + 6, LABEL_HEIGHT, places);
      const box = boxes.find((each) => taken.isFree(each));
      if (!box) return;
      marked.add(word);
      this.#text(box, this.#theme.labels[groupOf[word]] ?? this.#theme.muted, taken);
    };
    for (const word of steady) place(word, ABOVE);
    const inView = labels.candidates.filter((word) =>
      this.#isWithin(this.#x(word), this.#y(word), BEYOND),
    );
    if (inView.length <= FEW) {
      for (const word of inView) taken.add(this.#spot(word, 5));
      for (const word of inView) place(word, BESIDE);
    }
    context.globalAlpha = 1;
  }

  #spot(word, side) {
    return { x: this.#x(word), y: this.#y(word), width: side, height: side };
  }

  /** Where a label of this size would be at each of these places, and its `edge` by the dot. */
  #boxes(word, width, height, places) {
    return places.map(({ gap, across, down }) => {
      const edge = [this.#x(word) + across * gap, this.#y(word) + down * gap];
      const [x, y] = [edge[0] + (across * width) / 2, edge[1] + (down * height) / 2];
      return { word, x, y, width, height, gap, edge };
    });
  }

  #labelsInUse() {
    const { group } = this.#marks;
    if (!this.#labels.has(group)) {
      const measure = (text) => this.#context.measureText(text).width;
      const inGroup = everyWord.filter((word) => group === null || groupOf[word] === group);
      this.#labels.set(group, new Labels(inGroup, measure, this.#leastScale));
    }
    this.#context.font = this.#theme.plain; // which they are measured in
    return this.#labels.get(group);
  }

  #ring(word, radius) {
    const context = this.#context;
    context.fillStyle = this.#theme.dots[groupOf[word]] ?? this.#theme.muted;
    Object.assign(context, { strokeStyle: this.#theme.ink, lineWidth: 1.5 });
    context.beginPath();
    context.arc(this.#x(word), this.#y(word), radius, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }

  #stroke(corners, strokeStyle, lineWidth, globalAlpha = 1) {
    const context = Object.assign(this.#context, { strokeStyle, lineWidth, globalAlpha });
    context.beginPath();
    for (const [x, y] of corners) context.lineTo(x, y);
    context.stroke();
    context.globalAlpha = 1;
  }

  #line(ends, ...style) {
    this.#stroke(
      ends.map((word) => [this.#x(word), this.#y(word)]),
      ...style,
    );
  }

  #arrow([tail, head], colour) {
    const angle = Math.atan2(this.#y(tail) - this.#y(head), this.#x(tail) - this.#x(head));
    const back = (turn, length) => [
      this.#x(head) + length * Math.cos(angle + turn),
      this.#y(head) + length * Math.sin(angle + turn),
    ];
    this.#line([tail, head], colour, 1.8);
    this.#stroke([back(0.3, 17), back(0, 6), back(-0.3, 17)], colour, 1.8);
  }

  #markedLabel(word, taken) {
    const spot = [this.#x(word), this.#y(word)];
    if (!this.#isWithin(...spot, 0)) return;
    const isMain = this.#marks.main.includes(word);
    this.#context.font = isMain ? this.#theme.main : this.#theme.marked;
    const width = this.#context.measureText(labelOf(word)).width + 8;
    const height = isMain ? 22 : 18;
    const fits = ({ x, y }) =>
      x > width / 2 && x < this.#view.width - width / 2 && this.#isWithin(x, y, -height / 2);
    const boxes = this.#boxes(word, width, height, AROUND);
    const box = boxes.find((each) => fits(each) && taken.isFree(each));
    if (!box) return;
    if (box.gap > 20) this.#stroke([spot, box.edge], this.#theme.ink, 0.7, 0.7);
    this.#text(box, isMain ? this.#theme.accent : this.#theme.ink, taken);
  }

  #text(box, colour, taken) {
    const context = this.#context;
    const text = labelOf(box.word);
    context.strokeStyle = this.#theme.paper;
    context.lineWidth = 3.5;
    context.strokeText(text, box.x, box.y);
    context.fillStyle = colour;
    context.fillText(text, box.x, box.y);
    taken.add(box);
    this.#drawn.push(box);
  }
}
