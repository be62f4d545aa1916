/** From the trace of a stream's first chunks to the states between them. */

import type { Trace } from "./trace.js";

/** The rows that are carried over a boundary between chunks, in one sequence, by node. */
export type State = ReadonlyMap<string, { readonly t: readonly number[]; readonly x: readonly number[] }>;

/** The states up to the first that repeats. Undefined if that is after chunk `lag`, or a row is carried for longer. */
export function repeatingStates(trace: Trace, lag: number, shift: number): State[] | undefined {
  const { rows, madeIn, lastUse } = trace;
  for (const [row, last] of lastUse) if (last - madeIn[row] > lag) return undefined;
  // The trace is complete for the states up to lag + 1. Two neighbours are alike if neither has a row that the other
  // lacks, after a `shift` of one chunk's frames.
  const repeating = Math.max(1, lastUnmatched(trace, lag, shift, 1) + 1, lastUnmatched(trace, lag + 1, shift, -1));
  if (repeating > lag) return undefined;

  const states = Array.from({ length: repeating + 1 }, () => new Map<string, { t: number[]; x: number[] }>());
  const inOrder = (a: number, b: number) => rows.vertexOf(a).id - rows.vertexOf(b).id || rows.compare(a, b);
  for (const row of [...lastUse.keys()].filter((row) => madeIn[row] < repeating).sort(inOrder)) {
    const { name } = rows.vertexOf(row);
    for (const state of states.slice(madeIn[row] + 1, (lastUse.get(row) ?? 0) + 1)) {
      const carried = state.get(name) ?? { t: [], x: [] };
      carried.t.push(rows.t[row]);
      carried.x.push(rows.x[row]);
      state.set(name, carried);
    }
  }
  return states;
}

/**
 * The last state, up to `limit`, that has a row whose twin is missing from the neighbouring state. The twin is the
 * same row one chunk later, for `direction` 1, or one chunk earlier, for −1.
 */
function lastUnmatched({ rows, madeIn, lastUse }: Trace, limit: number, shift: number, direction: 1 | -1): number {
  let found = 0;
  for (const [row, last] of lastUse) {
    const twin = rows.intern(rows.vertexOf(row), 0, rows.t[row] + direction * shift, rows.x[row]);
    const twinLast = lastUse.get(twin);
    // A row is in the states after the chunk that makes it, up to its last use.
    let state = Math.min(last, limit);
    if (twinLast !== undefined && state + direction <= twinLast) state = Math.min(state, madeIn[twin] - direction);
    if (state > madeIn[row]) found = Math.max(found, state);
  }
  return found;
}
