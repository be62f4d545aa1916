/** The likeliest sentences of a lattice. */

import { totalCost, type WordArc, type WordLattice } from "./word-lattice.js";

export interface RankedPath {
  readonly arcs: readonly WordArc[];
  readonly cost: number;
  /** Its share of the probability of all the lattice's paths. */
  readonly probability: number;
}

/** The best path that begins with the first `shared` arcs of another, and then takes `arc`. */
interface Detour {
  readonly from: readonly WordArc[];
  readonly shared: number;
  readonly arc?: WordArc;
  readonly cost: number;
}

/** At most `count` paths, the cheapest first. Each leaves an earlier one somewhere, and takes the best way from there. */
export function nBest(lattice: WordLattice, count: number): RankedPath[] {
  const last = lattice.length - 1;
  // For each state: the least cost to the end, and how many times that path's probability all paths from there have.
  const remaining = new Float64Array(lattice.length);
  const mass = new Float64Array(lattice.length).fill(1);
  const excessOf = (state: number, arc: WordArc) => totalCost(arc) + remaining[arc.next] - remaining[state];
  for (let state = last - 1; state >= 0; state--) {
    const arcs = lattice[state];
    remaining[state] = arcs.reduce((least, arc) => Math.min(least, totalCost(arc) + remaining[arc.next]), Infinity);
    mass[state] = arcs.reduce((sum, arc) => sum + mass[arc.next] * Math.exp(-excessOf(state, arc)), 0);
  }

  const paths: RankedPath[] = [];
  let detours: Detour[] = [{ from: [], shared: 0, cost: remaining[0] }];
  while (paths.length < count && detours.length > 0) {
    const [{ from, shared, arc: turn, cost }, ...others] = detours;
    const arcs = turn ? [...from.slice(0, shared), turn] : [];
    for (let state = turn?.next ?? 0; state < last; state = arcs[arcs.length - 1].next) {
      const best = lattice[state].reduce((a, b) => (excessOf(state, b) < excessOf(state, a) ? b : a));
      for (const arc of lattice[state]) {
        if (arc !== best) others.push({ from: arcs, shared: arcs.length, arc, cost: cost + excessOf(state, arc) });
      }
      arcs.push(best);
    }
    paths.push({ arcs, cost, probability: Math.exp(remaining[0] - cost) / mass[0] });
    detours = others.sort((a, b) => a.cost - b.cost).slice(0, count - paths.length);
  }
  return paths;
}
