/** The rows that a request needs, and for each of them the rows that it is made from. */

import { LimitError, NetworkError } from "../../../base/errors.js";
import type { Network } from "../../model/network.js";
import { FIRST_CAPACITY, grown } from "../computation/growth.js";
import { Graph } from "../graph/graph.js";
import type { Term, Vertex } from "../graph/vertex.js";
import { Computability, cycleError } from "./computability.js";
import { floorModulo, intervalOf } from "./interval.js";
import type { NodeRows } from "./request.js";
import { RowTable } from "./row-table.js";

/** The most dependencies between rows that one request may have. */
export const MAX_EDGES = 2 ** 24;

/**
 * The most that the rows wanted of a node, times its fan-in, may come to. This is checked before any row is walked,
 * since a wide window also spends time on rows that it looks for and does not find, which make no edges.
 */
export const MAX_ROWS_TIMES_FAN_IN = 2 ** 25;

/** Stands for the source row of an edge from a constant. */
export const NO_ROW = -1;

// What stands for the depth of a row that has none, or none yet. Real depths count from 1.
const UNVISITED = 0;
const IN_PROGRESS = -1;
const SUPPLIED = -2;

export class RowGraph {
  readonly graph: Graph;
  readonly rows: RowTable;

  // These columns are replaced as they grow, so do not keep one across a call that adds rows.
  /** The edges into a row are numbered from firstEdge[row] up to endEdge[row]. */
  firstEdge = new Int32Array(FIRST_CAPACITY);
  endEdge = new Int32Array(FIRST_CAPACITY);
  /** For each edge, the row that it comes from. These two start at a size that grows to exactly MAX_EDGES. */
  edgeSource = new Int32Array(2 * FIRST_CAPACITY);
  /** For each edge, its position among the splice's leaves, or among the inputs that the component visits. */
  edgeLabel = new Int32Array(2 * FIRST_CAPACITY);
  /** For each row, the longest chain of rows in its epoch that ends in it. Rows of one depth are independent. */
  depth = new Int32Array(FIRST_CAPACITY);

  #needed = new Int32Array(FIRST_CAPACITY);
  #neededCount = 0;
  #edges = 0;
  readonly #computability: Computability;

  constructor(network: Network) {
    this.graph = Graph.of(network);
    this.rows = new RowTable(this.graph);
    this.#computability = new Computability(this.graph, this.rows);
  }

  /** The rows that must be computed, each after those that it uses. Supplied rows are not among them. */
  get needed(): Int32Array {
    return this.#needed.subarray(0, this.#neededCount);
  }

  /** Declares rows as given, and returns their numbers. Rows that were already required keep their edges. */
  supply({ node, indexes }: NodeRows): number[] {
    const vertex = this.graph.nodeVertex(node);
    const times = intervalOf(indexes.t);
    this.rows.admit(times, indexes.t.length);
    const rows = this.#number(vertex, indexes);
    this.#computability.supply(vertex, rows, times);
    for (const row of rows) {
      if (this.depth[row] !== UNVISITED) throw new NetworkError(`${this.rows.describe(row)} is supplied twice`);
      this.depth[row] = SUPPLIED;
    }
    return rows;
  }

  canCompute(wanted: NodeRows): boolean[] {
    const vertex = this.#admit(wanted);
    const { n, t, x } = wanted.indexes;
    return Array.from(t, (_, i) => this.#computability.canCompute(vertex, n[i], t[i], x[i]));
  }

  /** Adds these rows and all that they need, and returns their numbers. `onNeeded` sees each as it joins `needed`. */
  require(wanted: NodeRows, onNeeded?: (row: number) => void): number[] {
    const rows = this.#number(this.#admit(wanted), wanted.indexes);
    for (const row of rows) this.#visit(row, onNeeded);
    return rows;
  }

  /** Orders two rows by when their groups are computed; 0 if they are in one group. */
  compareGroups(a: number, b: number): number {
    const [first, second] = [this.rows.vertexOf(a), this.rows.vertexOf(b)];
    return first.epoch - second.epoch || this.depth[a] - this.depth[b] || first.id - second.id;
  }

  /** Visits the rows that a row is made from. A feed is not a node, so the feed's own sources are visited instead. */
  forEachSource(row: number, visit: (source: number) => void): void {
    for (let edge = this.firstEdge[row]; edge < this.endEdge[row]; edge++) {
      const source = this.edgeSource[edge];
      if (source === NO_ROW) continue;
      const { splice, component } = this.rows.vertexOf(source);
      if (splice && !component) this.forEachSource(source, visit);
      else visit(source);
    }
  }

  /** Checks the size of some wanted rows, and returns their vertex. */
  #admit(wanted: NodeRows): Vertex {
    const { node, indexes, withinLimit } = wanted;
    const vertex = this.graph.outputVertex(node);
    const [count, fanIn] = [indexes.t.length, this.graph.fanIn(vertex)];
    if (count * fanIn > MAX_ROWS_TIMES_FAN_IN && !withinLimit) {
      throw new LimitError(
        `The request wants ${count} rows of "${node}", each of which may read ${fanIn} others; ` +
          `the limit is ${MAX_ROWS_TIMES_FAN_IN} in all: ask for less at once`,
      );
    }
    this.rows.admit(intervalOf(indexes.t), count, fanIn);
    return vertex;
  }

  #number(vertex: Vertex, { n, t, x }: NodeRows["indexes"]): number[] {
    const rows = new Array<number>(t.length);
    for (let i = 0; i < t.length; i++) rows[i] = this.rows.intern(vertex, n[i], t[i], x[i]);
    this.#coverNewRows();
    return rows;
  }

  #coverNewRows(): void {
    while (this.depth.length < this.rows.size) {
      this.depth = grown(this.depth);
      this.firstEdge = grown(this.firstEdge);
      this.endEdge = grown(this.endEdge);
      this.#needed = grown(this.#needed);
    }
  }

  /** Depth first, with an explicit stack: a recurrence is as deep as the utterance is long. */
  #visit(root: number, onNeeded?: (row: number) => void): void {
    const { rows } = this;
    const stack = [root];
    while (stack.length > 0) {
      const row = stack[stack.length - 1];
      if (this.depth[row] === UNVISITED) {
        this.depth[row] = IN_PROGRESS;
        rows.checkChain(row, stack.length);
        this.#addEdges(row, root);
        for (let edge = this.endEdge[row] - 1; edge >= this.firstEdge[row]; edge--) {
          const source = this.edgeSource[edge];
          if (source === NO_ROW) continue;
          if (this.depth[source] === IN_PROGRESS) throw cycleError(rows, source);
          if (this.depth[source] === UNVISITED) stack.push(source);
        }
        continue;
      }
      stack.pop();
      if (this.depth[row] !== IN_PROGRESS) continue;
      const { epoch } = rows.vertexOf(row);
      let deepest = 0;
      for (let edge = this.firstEdge[row]; edge < this.endEdge[row]; edge++) {
        const source = this.edgeSource[edge];
        if (source !== NO_ROW && rows.vertexOf(source).epoch === epoch) deepest = Math.max(deepest, this.depth[source]);
      }
      this.depth[row] = deepest + 1;
      this.#needed[this.#neededCount++] = row;
      onNeeded?.(row);
    }
  }

  /** Assumes that the row can be computed. If it cannot, its edges lead to the missing input, which the error names. */
  #addEdges(row: number, root: number): void {
    const { rows } = this;
    const vertex = rows.vertexOf(row);
    const first = this.#edges;
    if (vertex.splice) this.#follow(vertex.splice.term, rows.n[row], rows.t[row], rows.x[row], true);
    else if (!vertex.feed) {
      throw new NetworkError(`${rows.describe(root)} needs ${rows.describe(row)}, which is not supplied`);
    } else {
      this.#followInputs(row, vertex.feed, false);
      if (this.#edges === first) this.#followInputs(row, vertex.feed, true);
    }
    this.#coverNewRows();
    this.firstEdge[row] = first;
    this.endEdge[row] = this.#edges;
  }

  /** A component needs at least one input. If all are optional and absent, `insist` follows the first, to fail there. */
  #followInputs(row: number, feed: Vertex, insist: boolean): void {
    const { rows } = this;
    const n = rows.n[row];
    let slot = 0;
    rows.vertexOf(row).component?.visitInputs?.(rows.t[row], rows.x[row], (t, x, required) => {
      this.#addEdge(feed, n, t, x, slot, required || (insist && slot === 0));
      slot++;
    });
  }

  #addEdge(source: Vertex, n: number, t: number, x: number, label: number, needed: boolean): boolean {
    if (!needed && !this.#computability.canCompute(source, n, t, x)) return false;
    this.#pushEdge(this.rows.intern(source, n, t, x), label);
    return true;
  }

  #pushEdge(source: number, label: number): void {
    if (this.#edges === MAX_EDGES) {
      throw new LimitError(`The request has more than ${MAX_EDGES} dependencies between rows: ask for less at once`);
    }
    if (this.#edges === this.edgeSource.length) {
      this.edgeSource = grown(this.edgeSource);
      this.edgeLabel = grown(this.edgeLabel);
    }
    this.edgeSource[this.#edges] = source;
    this.edgeLabel[this.#edges++] = label;
  }

  /**
   * Adds the edges of a term and returns true, or adds none and returns false if it cannot be computed. A term that
   * is `needed`, because its row cannot do without it, is followed without asking.
   */
  #follow(term: Term, n: number, t: number, x: number, needed: boolean): boolean {
    switch (term.kind) {
      case "row":
        return this.#addEdge(term.source, n, t, x, term.leaf, needed);
      case "offset":
        return this.#follow(term.term, n, t + term.t, x + term.x, needed);
      case "sum": {
        const before = this.#edges;
        for (const summand of term.terms) {
          if (this.#follow(summand, n, t, x, needed)) continue;
          this.#edges = before;
          return false;
        }
        return true;
      }
      case "const":
        this.#pushEdge(NO_ROW, term.leaf);
        return true;
      case "ifDefined":
        this.#follow(term.term, n, t, x, false);
        return true;
      case "failover":
        return this.#follow(term.terms[0], n, t, x, false) || this.#follow(term.terms[1], n, t, x, needed);
      case "switch":
        return this.#follow(term.terms[floorModulo(t, term.terms.length)], n, t, x, needed);
      case "round":
        return this.#follow(term.term, n, t - floorModulo(t, term.value), x, needed);
      case "replaceT":
        return this.#follow(term.term, n, term.value, x, needed);
      case "replaceX":
        return this.#follow(term.term, n, t, term.value, needed);
    }
  }
}
