/** Numbers each (vertex, n, t, x) that it is asked about, so that the rest of the compiler handles rows as integers. */

import { type InputLocation, LimitError } from "../../../base/errors.js";
import { allocateIndexes, type RowIndexes } from "../../base/indexes.js";
import { FIRST_CAPACITY, grown } from "../computation/growth.js";
import type { Graph } from "../graph/graph.js";
import type { Vertex } from "../graph/vertex.js";
import { hull, type Interval } from "./interval.js";

/** How many frames beyond those named in a request a network may look. */
export const MAX_CONTEXT = 100_000;

/** The most rows, over all nodes, that compiling one request may consider. With their edges, they take some 400 MB. */
export const MAX_GRAPH_ROWS = 6_000_000;

/** A chain of dependencies that is this much longer than the request can explain is taken to be endless. */
const MAX_EXTRA_CHAIN = 2 ** 17;

const EMPTY = -1;

export class RowTable {
  size = 0;
  /** By row. These columns are replaced as they grow. */
  n = new Int32Array(FIRST_CAPACITY);
  t = new Int32Array(FIRST_CAPACITY);
  x = new Int32Array(FIRST_CAPACITY);
  #vertexIds = new Int32Array(FIRST_CAPACITY);
  readonly #graph: Graph;
  /** A hash table of row numbers, with open addressing, at most half full. */
  #slots = new Int32Array(1024).fill(EMPTY);
  /** Of the rows that the request names: their times, their count, and their greatest fan-in. */
  #times: Interval = { first: 0, last: 0 };
  #named = 0;
  #fanIn = 0;

  constructor(graph: Graph) {
    this.#graph = graph;
  }

  vertexOf(row: number): Vertex {
    return this.#graph.vertices[this.#vertexIds[row]];
  }

  placeOf(row: number): InputLocation {
    return this.#graph.placeOf(this.vertexOf(row));
  }

  /** Notes some rows that the request names, which widens how far a search may go. */
  admit(times: Interval, count: number, fanIn = 0): void {
    this.#times = hull(this.#times, times);
    this.#named += count;
    this.#fanIn = Math.max(this.#fanIn, fanIn);
  }

  /** Throws if a search has gone so deep, with `length` rows on its stack, that it will never end. */
  checkChain(row: number, length: number): void {
    if (length <= MAX_EXTRA_CHAIN + this.#named * this.#fanIn) return;
    throw new LimitError(
      `The recurrence through "${this.vertexOf(row).name}" never starts: ` +
        "it must depend on an input outside any IfDefined, and on its own past inside one",
    ).locate(this.placeOf(row));
  }

  /** The number of a row. A new one gets the next. */
  intern(vertex: Vertex, n: number, t: number, x: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let slot = hash(vertex.id, n, t, x) & mask;
    for (let row = slots[slot]; row !== EMPTY; row = slots[slot]) {
      if (this.t[row] === t && this.#vertexIds[row] === vertex.id && this.n[row] === n && this.x[row] === x) return row;
      slot = (slot + 1) & mask;
    }
    const row = this.size;
    if (row === MAX_GRAPH_ROWS) {
      throw new LimitError(
        `The request involves more than ${MAX_GRAPH_ROWS} rows over all nodes: ask for less at once`,
      );
    }
    if (row === this.t.length) {
      [this.#vertexIds, this.n, this.t, this.x] = [this.#vertexIds, this.n, this.t, this.x].map(grown);
    }
    this.size++;
    slots[slot] = row;
    this.#vertexIds[row] = vertex.id;
    this.n[row] = n;
    this.t[row] = t;
    // Nearly always 0, and a page that is never written takes no memory.
    if (x !== 0) this.x[row] = x;
    if (t < this.#times.first - MAX_CONTEXT || t > this.#times.last + MAX_CONTEXT || Math.abs(x) > MAX_CONTEXT) {
      throw new LimitError(
        `The request reaches ${this.describe(row)}, over ${MAX_CONTEXT} frames away: ` +
          "the context is too wide, or a recurrence depends on no input and so never starts",
      ).locate(this.placeOf(row));
    }
    if (2 * row > mask) this.#rehash();
    return row;
  }

  /** The order of rows in a matrix: by time, with the sequences of one frame side by side. */
  readonly compare = (a: number, b: number): number =>
    this.t[a] - this.t[b] || this.x[a] - this.x[b] || this.n[a] - this.n[b];

  /** The indexes of some rows, with their times counted from `origin`. */
  indexesOf(rows: readonly number[], origin = 0): RowIndexes {
    const indexes = allocateIndexes(rows.length);
    for (let i = 0; i < rows.length; i++) {
      indexes.n[i] = this.n[rows[i]];
      indexes.t[i] = this.t[rows[i]] - origin;
      indexes.x[i] = this.x[rows[i]];
    }
    return indexes;
  }

  describe(row: number): string {
    const x = this.x[row] === 0 ? "" : `, x=${this.x[row]}`;
    return `"${this.vertexOf(row).name}" at (n=${this.n[row]}, t=${this.t[row]}${x})`;
  }

  #rehash(): void {
    const slots = new Int32Array(this.#slots.length * 4).fill(EMPTY);
    const mask = slots.length - 1;
    for (let row = 0; row < this.size; row++) {
      let slot = hash(this.#vertexIds[row], this.n[row], this.t[row], this.x[row]) & mask;
      while (slots[slot] !== EMPTY) slot = (slot + 1) & mask;
      slots[slot] = row;
    }
    this.#slots = slots;
  }
}

/** Neighbouring frames are asked about together, so sixteen of them share a line of the processor's cache. */
function hash(vertex: number, n: number, t: number, x: number): number {
  const bits = Math.imul(t >> 4, 0x9e3779b1) ^ Math.imul(vertex, 0x85ebca6b) ^ Math.imul(n + (x << 20), 0xc2b2ae35);
  return bits ^ (bits >>> 15) ^ (t & 15);
}
