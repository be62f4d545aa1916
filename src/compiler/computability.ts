/**
 * Which rows can be computed from those supplied. The question is answered lazily, since a recurrent
 * network has rows at every time: only what a row cannot do without is looked at, and nothing under
 * IfDefined is.
 */

import { LimitError, NetworkError } from "../base/errors.js";
import type { Term, Vertex } from "./graph.js";
import type { RowTable } from "./row-table.js";

/** How many frames beyond those named in a request a network may look. */
export const MAX_CONTEXT = 100_000;

// Ordered so that "and" is a minimum and "or" a maximum.
const NO = 0;
const UNKNOWN = 1;
const YES = 2;
/** Unknown, and waiting for rows above it on the stack. */
const WAITING = 3;

export function floorModulo(value: number, modulus: number): number {
  return ((value % modulus) + modulus) % modulus;
}

export class Computability {
  readonly #rows: RowTable;
  readonly #status: number[] = [];
  readonly #failures: number[] = [];
  /** The rows that the evaluation in progress lacked an answer for. */
  #undecided: number[] = [];
  /** The last row that it found could not be computed. */
  #missing = -1;
  /** The vertices of which some rows are supplied. */
  readonly #supplied = new Set<Vertex>();
  #firstTime = 0;
  #lastTime = 0;

  constructor(rows: RowTable) {
    this.#rows = rows;
  }

  /** Numbers a row that the request names. */
  mention(vertex: Vertex, n: number, t: number, x: number): number {
    this.#firstTime = Math.min(this.#firstTime, t);
    this.#lastTime = Math.max(this.#lastTime, t);
    return this.row(vertex, n, t, x);
  }

  row(vertex: Vertex, n: number, t: number, x: number): number {
    const row = this.#rows.intern(vertex, n, t, x);
    if (row === this.#status.length) {
      this.#status.push(UNKNOWN);
      if (t < this.#firstTime - MAX_CONTEXT || t > this.#lastTime + MAX_CONTEXT || Math.abs(x) > MAX_CONTEXT) {
        throw new LimitError(
          `The request reaches ${this.#rows.describe(row)}, over ${MAX_CONTEXT} frames away: ` +
            "the context is too wide, or a recurrence depends on no input and so never starts",
        );
      }
    }
    return row;
  }

  /** May be called after questions have been answered: what failed before is then asked again. */
  supply(vertex: Vertex, rows: readonly number[]): void {
    this.#supplied.add(vertex);
    for (const row of this.#failures.splice(0)) this.#status[row] = UNKNOWN;
    for (const row of rows) this.#status[row] = YES;
  }

  canCompute(row: number): boolean {
    if (this.#status[row] === UNKNOWN) this.#decide(row);
    return this.#status[row] === YES;
  }

  /** The input row for lack of which `row` cannot be computed. */
  blame(row: number): number {
    let culprit = row;
    for (const seen = new Set<number>(); !seen.has(culprit); ) {
      seen.add(culprit);
      this.#missing = culprit;
      this.#evaluateRow(culprit);
      culprit = this.#missing;
    }
    return culprit;
  }

  #decide(goal: number): void {
    const rows = this.#rows;
    const stack = [goal];
    while (stack.length > 0) {
      const row = stack[stack.length - 1];
      const known = this.#status[row] === YES || this.#status[row] === NO;
      const status = known ? this.#status[row] : this.#evaluateRow(row);
      this.#status[row] = status === UNKNOWN ? WAITING : status;
      if (status === NO && !known) this.#failures.push(row);
      if (status !== UNKNOWN) {
        stack.pop();
        continue;
      }
      // Other frames of the same recurrence come last, or the search could run on past the start of the input.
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
    const { splice, feed, component } = this.#rows.vertexOf(row);
    const n = this.#rows.n[row];
    if (this.#undecided.length > 0) this.#undecided = [];
    if (splice) return this.#evaluate(splice.term, n, this.#rows.t[row], this.#rows.x[row]);
    if (!feed) return NO;

    let allRequired: number | undefined;
    component?.visitInputs?.(this.#rows.t[row], this.#rows.x[row], (t, x, required) => {
      if (required) allRequired = Math.min(allRequired ?? YES, this.#lookUp(feed, n, t, x));
    });
    if (allRequired !== undefined) return allRequired;
    let anyOptional: number | undefined;
    component?.visitInputs?.(this.#rows.t[row], this.#rows.x[row], (t, x) => {
      if (anyOptional !== YES) anyOptional = Math.max(anyOptional ?? NO, this.#lookUp(feed, n, t, x));
    });
    return anyOptional ?? YES;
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

  #lookUp(start: Vertex, n: number, t: number, x: number): number {
    // Most nodes just take the same row of another, and asking that one spares a row for each of them.
    let vertex = start;
    for (let term = vertex.splice?.term; term?.kind === "row"; term = vertex.splice?.term) {
      if (term.source.epoch === vertex.epoch || this.#supplied.has(vertex)) break;
      vertex = term.source;
    }
    const row = this.row(vertex, n, t, x);
    const status = this.#status[row];
    if (status === YES) return YES;
    if (status === NO) {
      this.#missing = row;
      return NO;
    }
    this.#undecided.push(row);
    return UNKNOWN;
  }
}

export function cycleError(rows: RowTable, row: number): NetworkError {
  return new NetworkError(`${rows.describe(row)} depends on itself: a cycle of nodes needs an Offset in time`);
}
