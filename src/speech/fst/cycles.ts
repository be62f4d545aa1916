import { ARC, type Fst } from "./fst.js";

/**
 * The arcs that lie on a cycle of arcs whose input is epsilon or is in `alsoEpsilon`, as offsets into `Fst.arcs`.
 * An arc is on a cycle if its ends are in one strongly connected component. Those are found by Tarjan's algorithm, over
 * flat arrays because a graph can have tens of millions of states.
 */
export function epsilonCycleArcs({ firstArc, arcs }: Fst, alsoEpsilon: ReadonlySet<number> = new Set()): number[] {
  const states = firstArc.length - 1;
  const found: number[] = [];
  // Comparing with this spares most arcs a lookup.
  const least = [...alsoEpsilon].reduce((a, b) => Math.min(a, b), 2 ** 30);
  /** For each state: 0 if unseen, the earliest place in `open` that it is known to reach, or CLOSED. */
  const lowest = new Int32Array(states);
  const CLOSED = states + 1;
  const open: number[] = [];
  /** Three numbers for each state on the path: the state, its place in `open` from 1, and its next arc. */
  const path: number[] = [];
  const enter = (state: number) => {
    lowest[state] = open.push(state);
    path.push(state, open.length, firstArc[state]);
  };
  for (let root = 0; root < states; root++) {
    if (lowest[root] === 0) enter(root);
    search: while (path.length > 0) {
      const top = path.length - 3;
      const state = path[top];
      for (let arc = path[top + 2]; arc < firstArc[state + 1]; arc++) {
        const input = arcs[arc * ARC.words + ARC.input];
        if (input !== 0 && (input < least || !alsoEpsilon.has(input))) continue;
        const next = arcs[arc * ARC.words + ARC.next];
        if (lowest[next] === 0) {
          path[top + 2] = arc;
          enter(next);
          continue search;
        }
        if (lowest[next] === CLOSED) continue;
        lowest[state] = Math.min(lowest[state], lowest[next]);
        found.push(arc * ARC.words);
      }
      const place = path[top + 1];
      for (let i = 0; i < 3; i++) path.pop();
      if (lowest[state] === place) while (open.length >= place) lowest[open.pop() as number] = CLOSED;
    }
  }
  return found;
}
