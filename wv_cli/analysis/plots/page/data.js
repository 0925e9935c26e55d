// What map_page.py packed into the page. A word is known by its place in `words`.

export const NONE = 0xffff;

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** Undoes `_deflated` in packing.py: whole steps, one dimension after another. */
async function inflated(base64) {
  const stream = new Blob([bytesOf(base64)]).stream();
  const response = new Response(stream.pipeThrough(new DecompressionStream("deflate")));
  const bytes = new Uint8Array(await response.arrayBuffer());
  const steps = new Int16Array(bytes.length / 2);
  for (let at = 0; at < steps.length; at++) {
    const zigzag = bytes[at] | (bytes[at + steps.length] << 8);
    steps[at] = (zigzag >> 1) ^ -(zigzag & 1);
  }
  return steps;
}

const packed = JSON.parse(document.getElementById("data").textContent);

export const { words, groups, clustered, arrows, opensAt, method, font } = packed;
export const points = new Float32Array(bytesOf(packed.points).buffer); // x and y, within ±0.5
export const groupOf = new Uint16Array(bytesOf(packed.groupOf).buffer);
export const fontFile = packed.fontFile && bytesOf(packed.fontFile);

class Model {
  #has;
  #neighbours;
  #cosines;
  #vectors;
  #steps;

  constructor({ name, has, neighbours, cosines, vectors, step }) {
    this.name = name;
    this.step = step; // to which the vectors were rounded; null if they did not fit
    this.#has = bytesOf(has);
    this.#neighbours = new Uint16Array(bytesOf(neighbours).buffer);
    this.#cosines = new Int16Array(bytesOf(cosines).buffer);
    this.#vectors = vectors;
  }

  has(word) {
    return this.#has[word] === 1;
  }

  neighbours(word) {
    const k = this.#neighbours.length / words.length;
    return Array.from(this.#neighbours.subarray(word * k, word * k + k), (other, rank) => ({
      word: other,
      score: this.#cosines[word * k + rank] / 1000,
    })).filter((each) => each.word !== NONE);
  }

  /** 3CosAdd, as `wv analogy`: cos(x, b) − cos(x, a) + cos(x, c). */
  async analogy([a, b, c], k) {
    this.#steps ??= inflated(this.#vectors); // on first use, so that the page opens at once
    const steps = await this.#steps;
    const sums = new Float64Array(words.length);
    for (let start = 0; start < steps.length; start += words.length) {
      const query = steps[start + b] - steps[start + a] + steps[start + c];
      for (let word = 0; word < sums.length; word++) sums[word] += query * steps[start + word];
    }
    return Array.from(sums, (sum, word) => ({ word, score: sum * this.step ** 2 }))
      .filter(({ word }) => this.has(word) && word !== a && word !== b && word !== c)
      .sort((one, other) => other.score - one.score)
      .slice(0, k);
  }
}

export const models = packed.models.map((model) => new Model(model));

// Successive hues are far apart, and every other six have another lightness.
const HUES = [250, 55, 165, 340, 100, 205, 25, 295, 140, 0, 240, 75];

/** A CSS colour. `value` gives a variable of the style sheet. */
export function dotColour(group, value) {
  return `oklch(${value(group % 12 < 6 ? "dot" : "other-dot")} ${hueOf(group)})`;
}

export function hueOf(group) {
  return HUES[group] ?? (group * 137.5) % 360;
}
