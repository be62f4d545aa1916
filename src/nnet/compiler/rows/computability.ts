/**
 * Decides which rows can be computed from those supplied. It does so on demand, since a recurrent network has rows
 * at every time. Only a row's required inputs are searched, and nothing under IfDefined.
 */

import { NetworkError } from "../../../base/errors.js";
import { FIRST_CAPACITY, grown } from "../computation/growth.js";
import type { Graph } from "../graph/graph.js";
import type { Term, Vertex } from "../graph/vertex.js";
import { floorModulo, hull, type Interval, NEVER } from "./interval.js";
import type { RowTable } from "./row-table.js";
import { timeBounds } from "./time-bounds.js";

// Whether a row can be computed. Ordered so that "and" is a minimum and "or" a maximum.
const NO = -1;
const UNKNOWN = 0;
const YES = 1;
/** Unknown until the rows above it on the search stack are decided. */
const WAITING = 2;

export class Computability {
  readonly #graph: Graph;
  readonly #rows: RowTable;
  /** By row. */
  #status = new Int32Array(FIRST_CAPACITY);
  /** The rows found to be NO, which a later supply may change. */
  readonly #failures: number[] = [];
  /** The UNKNOWN rows that the latest `#evaluateRow` met. */
  #undecided: number[] = [];
  readonly #supplied = new Map<Vertex, Interval>();
  /** By vertex id. Worked out at the first question after a supply. */
  #bounds: readonly Interval[] | undefined;

  constructor(graph: Graph, rows: RowTable) {
    this.#graph = graph;
    this.#rows = rows;
  }

  /** May be called after questions have been answered: what failed before is then asked again. */
  supply(vertex: Vertex, rows: readonly number[], times: Interval): void {
    this.#supplied.set(vertex, hull(times, this.#supplied.get(vertex) ?? NEVER));
    this.#bounds = undefined;
    this.#coverNewRows();
    for (const row of this.#failures.splice(0)) this.#status[row] = UNKNOWN;
    for (const row of rows) this.#status[row] = YES;
  }

  canCompute(vertex: Vertex, n: number, t: number, x: number): boolean {
    const row = this.#rowToAsk(vertex, n, t, x);
    if (row === undefined) return false;
    if (this.#status[row] === UNKNOWN) this.#decide(row);
    return this.#status[row] === YES;
  }

  /** The number of a row that is computable exactly if the given one is, or undefined if that surely is not. */
  #rowToAsk(start: Vertex, n: number, t: number, x: number): number | undefined {
    this.#bounds ??= timeBounds(this.#graph, this.#supplied);
    const bounds = this.#bounds.at(start.id);
    if (bounds && (t < bounds.first || t > bounds.last)) return undefined;
    // Most nodes read only the same row of one other node. Skipping to that one saves numbering a row for each.
    let vertex = start;
    for (let term = vertex.splice?.term; term?.kind === "row"; term = vertex.splice?.term) {
      if (term.source.epoch === vertex.epoch || this.#supplied.has(vertex)) break;
      vertex = term.source;
    }
    const row = this.#rows.intern(vertex, n, t, x);
    this.#coverNewRows();
    return row;
  }

  #coverNewRows(): void {
    while (this.#status.length < this.#rows.size) this.#status = grown(this.#status);
  }

  #decide(goal: number): void {
    const rows = this.#rows;
    const stack = [goal];
    while (stack.length > 0) {
      const row = stack[stack.length - 1];
      rows.checkChain(row, stack.length);
      const known = this.#status[row] === YES || this.#status[row] === NO;
      const status = known ? this.#status[row] : this.#evaluateRow(row);
      this.#status[row] = status === UNKNOWN ? WAITING : status;
      if (status === NO && !known) this.#failures.push(row);
      if (status !== UNKNOWN) {
        stack.pop();
        continue;
      }
      // Decide the row's other inputs before other frames of its recurrence, or the search could run past the start.
      const height = stack.length;
      const { epoch } = rows.vertexOf(row);
      for (const other of this.#undecided) {
        if (rows.vertexOf(other).epoch < epoch || rows.t[other] === rows.t[row]) stack.push(other);
      }
      if (stack.length === height) for (const other of this.#undecided) stack.push(other);
      for (let i = height; i < stack.length; i++) {
        if (this.#status[stack[i]] === WAITING) throw cycleError(rows, stack[i]);
      }
    }
  }

  #evaluateRow(row: number): number {
    const { splice, feed, component, dependencies } = this.#rows.vertexOf(row);
    const n = this.#rows.n[row];
    if (this.#undecided.length > 0) this.#undecided = [];
    if (splice) return this.#evaluate(splice.term, n, this.#rows.t[row], this.#rows.x[row]);
    if (!feed) return NO;

    if (dependencies.length === 0) return YES;

    const needsAll = dependencies[0].required;
    const settled = needsAll ? NO : YES;
    let status = needsAll ? YES : NO;
    component?.visitInputs?.(this.#rows.t[row], this.#rows.x[row], (t, x, required) => {
      if (status === settled || required !== needsAll) return;
      const input = this.#lookUp(feed, n, t, x);
      if (input === settled || input === UNKNOWN) status = input;
    });
    return status;
  }

  #evaluate(term: Term, n: number, t: number, x: number): number {
    switch (term.kind) {
      case "row":
        return this.#lookUp(term.source, n, t, x);
      case "offset":
        return this.#evaluate(term.term, n, t + term.t, x + term.x);
      case "sum": {
        let status = YES;
        for (let i = 0; i < term.terms.length && status !== NO; i++) {
          status = Math.min(status, this.#evaluate(term.terms[i], n, t, x));
        }
        return status;
      }
      case "const":
      case "ifDefined":
        return YES;
      case "failover": {
        const undecided = this.#undecided.length;
        const status = Math.max(this.#evaluate(term.terms[0], n, t, x), this.#evaluate(term.terms[1], n, t, x));
        if (status === YES) this.#undecided.length = undecided;
        return status;
      }
      case "switch":
        return this.#evaluate(term.terms[floorModulo(t, term.terms.length)], n, t, x);
      case "round":
        return this.#evaluate(term.term, n, t - floorModulo(t, term.value), x);
      case "replaceT":
        return this.#evaluate(term.term, n, term.value, x);
      case "replaceX":
        return this.#evaluate(term.term, n, t, term.value);
    }
  }

  #lookUp(vertex: Vertex, n: number, t: number, x: number): number {
    const row = this.#rowToAsk(vertex, n, t, x);
    if (row === undefined) return NO;
    const status = this.#status[row];
    if (status === YES || status === NO) return status;
    this.#undecided.push(row);
    return UNKNOWN;
  }
}

export function cycleError(rows: RowTable, row: number): NetworkError {
  const message = `${rows.describe(row)} depends on itself: a cycle of nodes needs an Offset in time`;
  return new NetworkError(message).locate(rows.placeOf(row));
}
