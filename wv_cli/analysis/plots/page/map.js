// Moving about the map by mouse, touch and keyboard.

import { points, words } from "./data.js";
import { Drawing } from "./drawing.js";

const LEAST_SCALE = 120; // pixels across the whole map
const MOST_SCALE = 4000 * Math.sqrt(words.length);
const FLIGHT_MS = 450;
const SETTLE_MS = 150;
const KEY_STEP = 60;
const CLICK_SLACK = 5; // a pointer that moves farther is dragging
const DOUBLE_CLICK_MS = 500;
const STRAY_DISTANCE = 2.2; // times the median distance from the middle; a round blob lies within

const within = (value, least, most) => Math.min(Math.max(value, least), most);

function boundsOf(some) {
  const [low, high] = [
    [Infinity, Infinity],
    [-Infinity, -Infinity],
  ];
  for (const word of some) {
    for (const axis of [0, 1]) {
      low[axis] = Math.min(low[axis], points[2 * word + axis]);
      high[axis] = Math.max(high[axis], points[2 * word + axis]);
    }
  }
  const [x, y] = [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2];
  return { x, y, across: high[0] - low[0], down: high[1] - low[1] };
}

const median = (numbers) => Float64Array.from(numbers).sort()[numbers.length >> 1];

/** The main body of a cluster. The layout puts a few of its words far from the rest. */
export function withoutStrays(some) {
  const [x, y] = [0, 1].map((axis) => median(some.map((word) => points[2 * word + axis])));
  const distances = some.map((word) => Math.hypot(points[2 * word] - x, points[2 * word + 1] - y));
  const farthest = STRAY_DISTANCE * median(distances);
  return some.filter((_, place) => distances[place] <= farthest);
}

const whole = boundsOf(words.keys());

export class WordMap {
  /** The middle, and the zoom: 1 shows the whole map on any screen, so that links carry over. */
  view = { x: whole.x, y: whole.y, zoom: 1 };
  #canvas;
  #drawing;
  #onMove;
  #onChoose;
  #pointers = new Map();
  #dragged = 0;
  #lastClick = null;
  #hovered = null;
  #aims = false; // the keyboard is in use, so the word in the middle is hovered
  #flight = null;
  #isDue = false;
  #settling = null; // a timer, which runs while the view moves

  constructor(canvas, { onMove, onChoose }) {
    this.#canvas = canvas;
    this.#drawing = new Drawing(canvas, LEAST_SCALE);
    this.#onMove = onMove;
    this.#onChoose = onChoose;
    new ResizeObserver(() => this.#draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.restyle());
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#drag(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", (event) => this.#pointers.delete(event.pointerId));
    canvas.addEventListener("pointerleave", () => this.hover(null));
    canvas.addEventListener("blur", () => this.hover(null));
    canvas.addEventListener("keydown", (event) => this.#key(event));
  }

  restyle() {
    this.#drawing.restyle();
    this.#redraw();
  }

  mark(marks) {
    this.#drawing.mark(marks);
    this.#redraw();
  }

  hover(word) {
    if (word !== this.#hovered || this.#aims) this.#redraw();
    this.#hovered = word;
    this.#aims = false;
  }

  /** The scale at which these bounds fill the canvas, less room for labels. */
  #scaleFor({ across, down }, margin) {
    const { clientWidth, clientHeight } = this.#canvas;
    const scale = Math.min((clientWidth - 1.5 * margin) / across, (clientHeight - margin) / down);
    return within(scale || 0, LEAST_SCALE, MOST_SCALE);
  }

  get #unit() {
    return this.#scaleFor(whole, words.length > 300 ? 40 : 110);
  }

  get #scale() {
    return within(this.view.zoom * this.#unit, LEAST_SCALE, MOST_SCALE);
  }

  #bounded({ x, y, zoom }) {
    const least = Math.max(0.6, LEAST_SCALE / this.#unit);
    const most = MOST_SCALE / this.#unit;
    return { x: within(x, -0.6, 0.6), y: within(y, -0.6, 0.6), zoom: within(zoom, least, most) };
  }

  /** Where the view is, or will be once it has flown there. */
  get target() {
    return this.#flight?.to ?? this.view;
  }

  moveTo(view, { fly = false } = {}) {
    const flies = fly && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    const to = this.#bounded(view);
    this.#flight = flies ? { from: this.view, to, start: performance.now() } : null;
    if (!flies) this.view = to;
    clearTimeout(this.#settling);
    this.#settling = setTimeout(
      () => {
        this.#settling = null;
        this.#redraw();
      },
      SETTLE_MS + flies * FLIGHT_MS,
    );
    this.#redraw();
    this.#onMove();
  }

  zoomBy(factor) {
    this.moveTo({ ...this.target, zoom: this.target.zoom * factor }, { fly: true });
  }

  /** A view of all these words, but no closer than is needed to read them. */
  viewOf(some) {
    if (!some.length) return { x: whole.x, y: whole.y, zoom: 1 };
    const bounds = boundsOf(some);
    const scale = Math.min(this.#scaleFor(bounds, 110), 130 * Math.sqrt(words.length));
    const zoom = scale / this.#unit;
    return zoom > 1 ? { x: bounds.x, y: bounds.y, zoom } : this.viewOf([]);
  }

  #redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      if (this.#flight) this.#fly();
      this.#draw();
    });
  }

  #fly() {
    const { from, to, start } = this.#flight;
    const time = (performance.now() - start) / FLIGHT_MS;
    if (time >= 1) {
      [this.view, this.#flight] = [to, null];
      return;
    }
    // The width of the view changes in step with its middle, so the goal glides straight in.
    const eased = 1 - (1 - time) ** 3;
    const between = (first, last) => first + (last - first) * eased;
    const zoom = 1 / between(1 / from.zoom, 1 / to.zoom);
    this.view = { x: between(from.x, to.x), y: between(from.y, to.y), zoom };
    this.#redraw();
  }

  #draw() {
    const canvas = this.#canvas;
    const { clientWidth: width, clientHeight: height } = canvas;
    const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    canvas.getContext("2d").setTransform(across / width, 0, 0, down / height, 0, 0);
    const view = {
      ...this.view,
      scale: this.#scale,
      width,
      height,
      isMoving: this.#settling !== null,
    };
    this.#drawing.draw(view, this.#aims ? this.#middleWord() : this.#hovered);
  }

  #middleWord() {
    const distance = (word) =>
      Math.hypot(points[2 * word] - this.view.x, points[2 * word + 1] - this.view.y);
    return words.reduce((best, _, word) => (distance(word) < distance(best) ? word : best), 0);
  }

  /** Zoom by `factor`, and bring what lay at the spot `from` to the spot `to`. */
  #pull(from, to, factor = 1) {
    const before = this.#scale;
    const { zoom } = this.#bounded({ ...this.view, zoom: this.view.zoom * factor });
    const shift = (axis, side) =>
      (from[axis] - side / 2) / before - (to[axis] - side / 2) / (zoom * this.#unit);
    const x = this.view.x + shift(0, this.#canvas.clientWidth);
    const y = this.view.y + shift(1, this.#canvas.clientHeight);
    this.moveTo({ x, y, zoom });
  }

  #wheel(event) {
    event.preventDefault();
    const spot = [event.offsetX, event.offsetY];
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    const rate = event.ctrlKey ? 0.015 : 0.004; // a pinch on a touchpad comes with Ctrl
    this.hover(null);
    this.#pull(spot, spot, 2 ** within(-pixels * rate, -1, 1));
  }

  #press(event) {
    if (event.button !== 0) return;
    this.#canvas.setPointerCapture(event.pointerId);
    this.#dragged = this.#pointers.size ? Infinity : 0;
    this.#pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  }

  #drag(event) {
    const spot = [event.offsetX, event.offsetY];
    const last = this.#pointers.get(event.pointerId);
    if (!last) {
      this.hover(this.#drawing.wordAt(...spot, 8));
      this.#canvas.style.cursor = this.#hovered === null ? "" : "pointer";
      return;
    }
    const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
    this.#dragged = Math.max(this.#dragged, apart(spot, last));
    if (this.#dragged <= CLICK_SLACK) return;
    const other = [...this.#pointers.values()].find((each) => each !== last);
    this.#pointers.set(event.pointerId, spot);
    if (other) this.#pull(other, other, (apart(spot, other) || 1) / (apart(last, other) || 1));
    else this.#pull(last, spot);
  }

  #release(event) {
    if (!this.#pointers.delete(event.pointerId) || this.#dragged > CLICK_SLACK) return;
    const reach = event.pointerType === "mouse" ? 8 : 20;
    const [x, y, last] = [event.offsetX, event.offsetY, this.#lastClick];
    this.#lastClick = { x, y, time: event.timeStamp };
    // The first click has moved the map, so the second of a pair would hit another word.
    const isSoon = last && event.timeStamp - last.time < DOUBLE_CLICK_MS;
    if (isSoon && Math.hypot(x - last.x, y - last.y) <= reach) return;
    this.#onChoose(this.#drawing.wordAt(x, y, reach));
  }

  #key(event) {
    const pan = (across, down) => this.#pull([0, 0], [-across * KEY_STEP, -down * KEY_STEP]);
    const act = {
      ArrowLeft: () => pan(-1, 0),
      ArrowRight: () => pan(1, 0),
      ArrowUp: () => pan(0, -1),
      ArrowDown: () => pan(0, 1),
      "+": () => this.zoomBy(2),
      "=": () => this.zoomBy(2),
      "-": () => this.zoomBy(1 / 2),
      0: () => this.moveTo(this.viewOf([]), { fly: true }),
      Enter: () => this.#onChoose(this.#middleWord()),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.#aims = true;
    act();
  }
}
