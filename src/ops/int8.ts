/**
 * The arithmetic of int8 products on host memory, which the kernels follow bit for bit. int8-layout.ts has the format.
 *
 * Activations are rounded as they come, each row by itself and a block of k at a time. Their range, with 0 in it, is
 * cut into 127 steps, so a value is step·(level − zero). Then Σ a·w = step·scale·(Σ level·integer − zero·Σ integer).
 */

import {
  BLOCK_DEPTH,
  BLOCK_HEADER_BYTES,
  INT8_PANEL_WIDTH,
  SMALLEST_RANGE,
  TOP_LEVEL,
  TOP_PEAK,
  TOP_UNROUNDED_PEAK,
} from "./int8-layout.js";

const { abs, fround } = Math;
const WIDTH = INT8_PANEL_WIDTH;
const HEADER_WORDS = BLOCK_HEADER_BYTES / 4;

/** The nearest integer, and the even one at a tie, as in WebAssembly. So large a sum has no bits for a fraction. */
const nearest = (value: number) => value + 1.5 * 2 ** 52 - 1.5 * 2 ** 52;

/** The length of a panel of `k` rows, in 32-bit words. */
export function panelWords(k: number): number {
  return Math.ceil(k / BLOCK_DEPTH) * HEADER_WORDS + Math.ceil(k / 8) * 2 * WIDTH;
}

/** Groups start at 0, 2, 8, 10, 16 and so on. */
const nextGroup = (i: number) => i + (i & 2 ? 6 : 2);

const peakOf = (a: number, b: number, c: number, d: number) =>
  (abs(a) + abs(b) + abs(c) + abs(d) + abs(a + b + c + d)) / 2;

/** The size of an output's largest weight, and the integer that it is to become. */
export interface WeightRange {
  readonly largest: number;
  readonly top: number;
}

/** `top` is `TOP_LEVEL`, unless a group's peak would then be too high. It is never below 64. */
export function rangeOf(weights: Float32Array): WeightRange {
  const { length } = weights;
  let largest = 0;
  let highestPeak = 0;
  for (let i = 0; i < length; i = nextGroup(i)) {
    const a = weights[i];
    const b = i + 1 < length ? weights[i + 1] : 0;
    const c = i + 4 < length ? weights[i + 4] : 0;
    const d = i + 5 < length ? weights[i + 5] : 0;
    const peak = peakOf(a, b, c, d);
    // Most groups change nothing, and comparing is faster than `Math.max`.
    if (peak <= highestPeak && abs(a) <= largest && abs(b) <= largest && abs(c) <= largest && abs(d) <= largest)
      continue;
    largest = Math.max(largest, abs(a), abs(b), abs(c), abs(d));
    highestPeak = Math.max(highestPeak, peak);
  }
  const couldOverflow = TOP_LEVEL * highestPeak > TOP_UNROUNDED_PEAK * largest;
  return { largest, top: couldOverflow ? Math.floor((TOP_UNROUNDED_PEAK * largest) / highestPeak) : TOP_LEVEL };
}

/** Rounds the weights of one output into `integers`, and returns their scale. That is not finite if any weight is not. */
export function quantizeWeights(
  weights: Float32Array,
  integers: Int8Array,
  { largest, top } = rangeOf(weights),
): number {
  const factor = top / largest;
  for (let i = 0; i < weights.length; i++) integers[i] = nearest(weights[i] * factor);
  return fround(largest / top);
}

/** The columns of a packed matrix of `k` rows. */
export class Int8Panels {
  readonly #k: number;
  readonly #floats: Float32Array;
  readonly #bytes: Int8Array;

  constructor({ buffer, byteOffset, length }: Int32Array, k: number) {
    this.#k = k;
    this.#floats = new Float32Array(buffer, byteOffset, length);
    this.#bytes = new Int8Array(buffer, byteOffset, 4 * length);
  }

  /** The word that holds a column's scale, in the block that starts at row `start`. */
  #wordOf(column: number, start: number): number {
    return Math.floor(column / WIDTH) * panelWords(this.#k) + panelWords(start) + (column % WIDTH);
  }

  /**
   * The padding must be zero already. If a group's peak is too high, the column is rounded again, more coarsely. That can
   * happen to integers that come from a file, or that start in the middle of a longer row and so form other groups.
   */
  setColumn(column: number, integers: Int8Array, scale: number): void {
    let fits = true;
    for (let start = 0; fits && start < this.#k; start += BLOCK_DEPTH) {
      const block = integers.subarray(start, Math.min(start + BLOCK_DEPTH, this.#k));
      fits = this.#setBlock(this.#wordOf(column, start), block, scale);
    }
    if (fits) return;
    const coarser = new Int8Array(this.#k);
    const step = quantizeWeights(new Float32Array(integers.subarray(0, this.#k)), coarser);
    this.setColumn(column, coarser, scale * step);
  }

  /** Returns whether every group is within `TOP_PEAK`. */
  #setBlock(word: number, integers: Int8Array, scale: number): boolean {
    const bytes = this.#bytes;
    const { length } = integers;
    let sum = 0;
    for (let i = 0; i < length; i = nextGroup(i)) {
      const a = integers[i];
      const b = i + 1 < length ? integers[i + 1] : 0;
      const c = i + 4 < length ? integers[i + 4] : 0;
      const d = i + 5 < length ? integers[i + 5] : 0;
      if (peakOf(a, b, c, d) > TOP_PEAK) return false;
      const at = 4 * (word + HEADER_WORDS) + (i & -4) * WIDTH + (i & 3);
      bytes[at] = a;
      bytes[at + 1] = b;
      bytes[at + 4 * WIDTH] = c;
      bytes[at + 4 * WIDTH + 1] = d;
      sum += a + b + c + d;
    }
    this.#floats[word] = scale;
    this.#floats[word + WIDTH] = sum;
    return true;
  }

  /** `sum` plus the product of a row and a column. */
  addProduct(sum: number, row: readonly Activations[], column: number): number {
    const bytes = this.#bytes;
    for (const { start, levels, step, zero } of row) {
      const word = this.#wordOf(column, start);
      const first = 4 * (word + HEADER_WORDS);
      let total = -zero * this.#floats[word + WIDTH];
      for (let i = 0; i < levels.length; i++) total += levels[i] * bytes[first + (i & -4) * WIDTH + (i & 3)];
      sum = fround(sum + fround(fround(total * this.#floats[word]) * step));
    }
    return sum;
  }
}

/** One block of a row. The step is NaN if any value is not finite. */
export interface Activations {
  readonly start: number;
  readonly levels: Uint8Array;
  readonly step: number;
  readonly zero: number;
}

export function quantizeActivations(row: Float32Array): Activations[] {
  const blocks: Activations[] = [];
  for (let start = 0; start < row.length; start += BLOCK_DEPTH) {
    const values = row.subarray(start, start + BLOCK_DEPTH);
    const low = Math.min(0, ...values);
    const range = Math.max(0, ...values) - low;
    const step = range < Infinity ? fround(Math.max(range, SMALLEST_RANGE) / TOP_LEVEL) : Number.NaN;
    const inverse = fround(1 / step);
    const zero = nearest(fround(-low * inverse));
    const levels = Uint8Array.from(values, (value) => Math.min(nearest(fround(value * inverse)) + zero, TOP_LEVEL));
    blocks.push({ start, levels, step, zero });
  }
  return blocks;
}
