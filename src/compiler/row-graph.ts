/** The rows that a request needs, and for each of them the rows that it is made from. */

import { NetworkError } from "../base/errors.js";
import type { Network } from "../nnet/network.js";
import { Computability, cycleError, floorModulo } from "./computability.js";
import { Graph, type Term, type Vertex } from "./graph.js";
import type { NodeRows } from "./request.js";
import { RowTable } from "./row-table.js";

/** Stands for the source row of an edge from a constant. */
export const NO_ROW = -1;

// Depths of rows that have none, or none yet.
const SUPPLIED = -1;
const IN_PROGRESS = -2;
const UNVISITED = -3;

export class RowGraph {
  readonly graph: Graph;
  readonly rows: RowTable;
  /** The rows that must be computed, each after those that it uses. Supplied rows are not among them. */
  readonly needed: number[] = [];

  /** The edges into a row are firstEdge[row] … endEdge[row]. */
  readonly firstEdge: number[] = [];
  readonly endEdge: number[] = [];
  /** For each edge, the row that it comes from. */
  readonly edgeSource: number[] = [];
  /** For each edge, the leaf of the splice that made it, or the slot of the component's input. */
  readonly edgeLabel: number[] = [];
  /** The length of the longest chain that leads to a row within its epoch. Rows of one depth can be computed together. */
  readonly depth: number[] = [];

  readonly #computability: Computability;

  constructor(network: Network) {
    this.graph = Graph.of(network);
    this.rows = new RowTable(this.graph);
    this.#computability = new Computability(this.rows);
  }

  /** Declares rows as given, and returns their numbers. Rows that were already required keep their edges. */
  supply({ node, indexes }: NodeRows): number[] {
    const vertex = this.graph.holder(node);
    const rows = this.#mention(vertex, indexes);
    this.#computability.supply(vertex, rows);
    for (const row of rows) {
      if (this.depth[row] !== UNVISITED) throw new NetworkError(`${this.rows.describe(row)} is supplied twice`);
      this.depth[row] = SUPPLIED;
    }
    return rows;
  }

  canCompute({ node, indexes }: NodeRows): boolean[] {
    return this.#mention(this.graph.reader(node), indexes).map((row) => this.#computability.canCompute(row));
  }

  /** Adds these rows and all that they need, and returns their numbers. */
  require({ node, indexes }: NodeRows): number[] {
    const rows = this.#mention(this.graph.reader(node), indexes);
    for (const row of rows) {
      if (!this.#computability.canCompute(row)) {
        const culprit = this.rows.describe(this.#computability.blame(row));
        throw new NetworkError(`${this.rows.describe(row)} needs ${culprit}, which is not supplied`);
      }
      this.#visit(row);
    }
    return rows;
  }

  #mention(vertex: Vertex, { n, t, x }: NodeRows["indexes"]): number[] {
    const rows = Array.from(t, (_, i) => this.#computability.mention(vertex, n[i], t[i], x[i]));
    this.#coverNewRows();
    return rows;
  }

  #coverNewRows(): void {
    while (this.depth.length < this.rows.size) {
      this.depth.push(UNVISITED);
      this.firstEdge.push(0);
      this.endEdge.push(0);
    }
  }

  /** Depth first, with its own stack: a recurrence is as deep as the utterance is long. */
  #visit(root: number): void {
    const { depth, edgeSource, rows } = this;
    const stack = [root];
    while (stack.length > 0) {
      const row = stack[stack.length - 1];
      if (depth[row] === UNVISITED) {
        depth[row] = IN_PROGRESS;
        this.#addEdges(row);
        for (let edge = this.endEdge[row] - 1; edge >= this.firstEdge[row]; edge--) {
          const source = edgeSource[edge];
          if (source === NO_ROW) continue;
          if (depth[source] === IN_PROGRESS) throw cycleError(rows, source);
          if (depth[source] === UNVISITED) stack.push(source);
        }
        continue;
      }
      stack.pop();
      if (depth[row] !== IN_PROGRESS) continue;
      const { epoch } = rows.vertexOf(row);
      let deepest = SUPPLIED;
      for (let edge = this.firstEdge[row]; edge < this.endEdge[row]; edge++) {
        const source = edgeSource[edge];
        if (source !== NO_ROW && rows.vertexOf(source).epoch === epoch) deepest = Math.max(deepest, depth[source]);
      }
      depth[row] = deepest + 1;
      this.needed.push(row);
    }
  }

  #addEdges(row: number): void {
    const { splice, feed, component } = this.rows.vertexOf(row);
    const n = this.rows.n[row];
    const first = this.edgeSource.length;
    if (splice) this.#follow(splice.term, n, this.rows.t[row], this.rows.x[row], true);
    else if (feed) {
      let slot = 0;
      component?.visitInputs?.(this.rows.t[row], this.rows.x[row], (t, x, required) =>
        this.#addEdge(feed, n, t, x, slot++, required),
      );
    }
    this.#coverNewRows();
    this.firstEdge[row] = first;
    this.endEdge[row] = this.edgeSource.length;
  }

  #addEdge(source: Vertex, n: number, t: number, x: number, label: number, certain: boolean): boolean {
    const row = this.#computability.row(source, n, t, x);
    if (!certain && !this.#computability.canCompute(row)) return false;
    this.edgeSource.push(row);
    this.edgeLabel.push(label);
    return true;
  }

  /**
   * Adds the edges of a term and returns true, or adds none if it cannot be computed.
   * It is `certain` that it can if a row that is known to be computable could not do without it.
   */
  #follow(term: Term, n: number, t: number, x: number, certain: boolean): boolean {
    switch (term.kind) {
      case "row":
        return this.#addEdge(term.source, n, t, x, term.leaf, certain);
      case "offset":
        return this.#follow(term.term, n, t + term.t, x + term.x, certain);
      case "sum": {
        const before = this.edgeSource.length;
        for (const summand of term.terms) {
          if (this.#follow(summand, n, t, x, certain)) continue;
          this.edgeSource.length = this.edgeLabel.length = before;
          return false;
        }
        return true;
      }
      case "const":
        this.edgeSource.push(NO_ROW);
        this.edgeLabel.push(term.leaf);
        return true;
      case "ifDefined":
        this.#follow(term.term, n, t, x, false);
        return true;
      case "failover":
        return this.#follow(term.terms[0], n, t, x, false) || this.#follow(term.terms[1], n, t, x, certain);
      case "switch":
        return this.#follow(term.terms[floorModulo(t, term.terms.length)], n, t, x, certain);
      case "round":
        return this.#follow(term.term, n, t - floorModulo(t, term.value), x, certain);
      case "replaceT":
        return this.#follow(term.term, n, term.value, x, certain);
      case "replaceX":
        return this.#follow(term.term, n, t, term.value, certain);
    }
  }
}
