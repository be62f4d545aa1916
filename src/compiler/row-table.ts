import { LimitError } from "../base/errors.js";
import type { Graph, Vertex } from "./graph.js";
import { hull, type Interval, NEVER } from "./time-bounds.js";

/** How many frames beyond those named in a request a network may look. */
export const MAX_CONTEXT = 100_000;

/** The most rows, over all nodes, that compiling one request may consider. */
const MAX_GRAPH_ROWS = 2 ** 24;

const EMPTY = -1;

/** Numbers each (vertex, n, t, x) that it is asked about, so that the rest of the compiler handles rows as integers. */
export class RowTable {
  readonly n: number[] = [];
  readonly t: number[] = [];
  readonly x: number[] = [];
  readonly #vertexIds: number[] = [];
  readonly #graph: Graph;
  /** Open addressing, at most half full. */
  #slots = new Int32Array(1024).fill(EMPTY);
  /** The t and x of the rows that the request names, and how far from them or from 0 any other may lie. */
  #times = NEVER;
  #extras: Interval = { first: 0, last: 0 };
  #margin = 0;

  constructor(graph: Graph) {
    this.#graph = graph;
  }

  get size(): number {
    return this.t.length;
  }

  vertexOf(row: number): Vertex {
    return this.#graph.vertices[this.#vertexIds[row]];
  }

  /** Makes room for rows that a request names, and for those up to `margin` away. */
  admit(times: Interval, extras: Interval, margin: number): void {
    this.#times = hull(this.#times, times);
    this.#extras = hull(this.#extras, extras);
    this.#margin = Math.max(this.#margin, Math.min(margin, MAX_CONTEXT));
  }

  /** A new row gets the number `size`. */
  intern(vertex: Vertex, n: number, t: number, x: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let slot = hash(vertex.id, n, t, x) & mask;
    for (let row = slots[slot]; row !== EMPTY; row = slots[slot]) {
      if (this.t[row] === t && this.#vertexIds[row] === vertex.id && this.n[row] === n && this.x[row] === x) return row;
      slot = (slot + 1) & mask;
    }
    const row = this.size;
    slots[slot] = row;
    this.#vertexIds.push(vertex.id);
    this.n.push(n);
    this.t.push(t);
    this.x.push(x);
    if (!this.#isNear(t, this.#times) || !this.#isNear(x, this.#extras)) {
      const cause = this.#margin < MAX_CONTEXT ? "" : `the context is wider than ${MAX_CONTEXT} frames, or `;
      throw new LimitError(
        `The request reaches ${this.describe(row)}: ${cause}a recurrence never starts. ` +
          "One needs an input that it cannot do without, and IfDefined round its own past",
      );
    }
    if (2 * row > mask) this.#grow();
    return row;
  }

  /** The order of rows in a matrix: by time, with the sequences of one frame side by side. */
  readonly compare = (a: number, b: number): number =>
    this.t[a] - this.t[b] || this.x[a] - this.x[b] || this.n[a] - this.n[b];

  describe(row: number): string {
    const x = this.x[row] === 0 ? "" : `, x=${this.x[row]}`;
    return `"${this.vertexOf(row).name}" at (n=${this.n[row]}, t=${this.t[row]}${x})`;
  }

  #isNear(index: number, { first, last }: Interval): boolean {
    return (index >= first - this.#margin && index <= last + this.#margin) || Math.abs(index) <= this.#margin;
  }

  #grow(): void {
    if (this.size >= MAX_GRAPH_ROWS) {
      throw new LimitError(
        `The request involves more than ${MAX_GRAPH_ROWS} rows over all nodes: ask for less at once`,
      );
    }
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

function hash(vertex: number, n: number, t: number, x: number): number {
  const bits = Math.imul(t, 0x9e3779b1) ^ Math.imul(vertex, 0x85ebca6b) ^ Math.imul(n + (x << 20), 0xc2b2ae35);
  return bits ^ (bits >>> 15);
}
