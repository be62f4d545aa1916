/** The limit on the size of a computation: counted as its rows are found, and bounded from below before that. */

import { LimitError } from "../base/errors.js";
import type { Graph, Term, Vertex } from "./graph.js";
import type { RowGraph } from "./row-graph.js";

/**
 * Each term of a step's input counts 1, and the step itself STEP_SIZE. A unit takes most of a kilobyte to compile,
 * and a JavaScript heap has 4 GiB at most.
 */
export const MAX_COMPUTATION_SIZE = 2 ** 22;
const STEP_SIZE = 3;

/** Adds up the size of a computation, and throws when it passes the limit. */
export class SizeCounter {
  size = 0;
  readonly #graph: Graph;
  readonly #deepest: Int32Array;

  constructor(graph: Graph) {
    this.#graph = graph;
    this.#deepest = new Int32Array(graph.vertices.length).fill(-1);
  }

  /** To be called with each row as it is found to be needed. One deeper than any before it starts a step. */
  addRow({ rows, depth, firstEdge, endEdge }: RowGraph, row: number): void {
    const vertex = rows.vertexOf(row);
    if (depth[row] <= this.#deepest[vertex.id]) return;
    this.#deepest[vertex.id] = depth[row];
    this.#add(vertex, stepSize(vertex, endEdge[row] - firstEdge[row]));
  }

  /**
   * Adds no more than `addRow` would for an epoch with a row of this depth. A row is found after one that is 1 less
   * deep, so each depth from 1 up has a first row, which starts a step of some vertex. And if the epoch is a ring,
   * each row is found after one of its own vertex that is a lap less deep, so every vertex starts a step in each lap.
   */
  addRecurrence(epoch: number, depth: number): void {
    const members = this.#graph.epochs[epoch];
    const sizes = members.map(leastRecurrentStep);
    const size = members.every(readsOneMember)
      ? Math.floor(depth / members.length) * sizes.reduce((a, b) => a + b)
      : depth * sizes.reduce((a, b) => Math.min(a, b));
    this.#add(members[0], size);
  }

  #add({ name }: Vertex, size: number): void {
    this.size += size;
    if (this.size <= MAX_COMPUTATION_SIZE) return;
    throw new LimitError(
      `Unrolling "${name}" takes the computation past its limit of size, ${MAX_COMPUTATION_SIZE}: ask for fewer frames at once`,
    );
  }
}

/** The terms of a component with a feed are the feed's. */
function stepSize({ component, splice }: Vertex, terms: number): number {
  return (component ? STEP_SIZE : 0) + (splice ? terms : 0);
}

function readsOneMember({ dependencies, epoch }: Vertex): boolean {
  return new Set(dependencies.flatMap(({ source }) => (source.epoch === epoch ? source : []))).size === 1;
}

/** For a row that reads another of its epoch, as all do but those of depth 0. That may be under an IfDefined. */
function leastRecurrentStep(vertex: Vertex): number {
  const { splice, dependencies, epoch } = vertex;
  const isOptional = !dependencies.some(({ source, required }) => required && source.epoch === epoch);
  return stepSize(vertex, splice ? leastTerms(splice.term) + Number(isOptional) : 0);
}

/** Outside any IfDefined. */
function leastTerms(term: Term): number {
  switch (term.kind) {
    case "row":
    case "const":
      return 1;
    case "ifDefined":
      return 0;
    case "sum":
      return term.terms.map(leastTerms).reduce((a, b) => a + b);
    case "switch":
    case "failover":
      return term.terms.map(leastTerms).reduce((a, b) => Math.min(a, b));
    default:
      return leastTerms(term.term);
  }
}
