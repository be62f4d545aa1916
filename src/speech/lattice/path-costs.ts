/** How far each arc of the search's lattice is from the best path. */

import type { Lattice } from "./lattice.js";

export interface PathCosts {
  /** For each state, the least cost from there to the end. */
  readonly remaining: Float64Array;
  /**
   * For each arc, how much more than the best path the best one through it costs. The one best way on from each
   * state has -Infinity, so that no beam leaves a dead end, and a beam of -Infinity leaves one path, even among ties.
   */
  readonly excess: Float32Array;
  /** The frames of the best path, and so of all. */
  readonly frames: number;
}

export function pathCosts({ finals, firstArc, next, transitionIds, graphCosts, acousticCosts }: Lattice): PathCosts {
  const remaining = Float64Array.from(finals);
  const bestArc = new Int32Array(finals.length).fill(-1);
  const framesLeft = new Int32Array(finals.length);
  for (let state = finals.length - 1; state >= 0; state--) {
    for (let arc = firstArc[state]; arc < firstArc[state + 1]; arc++) {
      const cost = graphCosts[arc] + acousticCosts[arc] + remaining[next[arc]];
      if (!(cost < remaining[state])) continue;
      remaining[state] = cost;
      bestArc[state] = arc;
      framesLeft[state] = framesLeft[next[arc]] + Math.sign(transitionIds[arc]);
    }
  }
  const spent = new Float64Array(finals.length).fill(Infinity).fill(0, 0, 1);
  const excess = new Float32Array(next.length);
  for (let state = 0; state < finals.length; state++) {
    for (let arc = firstArc[state]; arc < firstArc[state + 1]; arc++) {
      const cost = spent[state] + graphCosts[arc] + acousticCosts[arc];
      if (cost < spent[next[arc]]) spent[next[arc]] = cost;
      excess[arc] = arc === bestArc[state] ? -Infinity : cost + remaining[next[arc]] - remaining[0];
    }
  }
  return { remaining, excess, frames: framesLeft[0] };
}

/** The transition ids of the best path, its final cost included. */
export function bestAlignment(lattice: Lattice): number[] {
  const { firstArc, next, transitionIds } = lattice;
  const { excess } = pathCosts(lattice);
  const alignment: number[] = [];
  for (let state = 0; state < lattice.finals.length; ) {
    const best = excess.subarray(firstArc[state], firstArc[state + 1]).indexOf(-Infinity);
    if (best < 0) break;
    const arc = firstArc[state] + best;
    if (transitionIds[arc] !== 0) alignment.push(transitionIds[arc]);
    state = next[arc];
  }
  return alignment;
}
