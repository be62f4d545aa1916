/** What the tests of the search share. */

import { Random } from "../../src/base/random.js";

/** Rows of log-likelihoods. */
export function randomScores(seed, frames, pdfs, deviation = 1) {
  const random = new Random(seed);
  return Float32Array.from({ length: frames * pdfs }, () => deviation * random.normal());
}

/** A new search that has taken these scores. */
export function searched(decoder, scores) {
  const search = decoder.search();
  search.advance(scores);
  return search;
}

/** Every path of a lattice, cheapest first. */
export function pathsOf(lattice, state = 0) {
  if (lattice.finals.length === 0) return [];
  const final = lattice.finals[state];
  const paths = final < Infinity ? [{ transitionIds: [], words: [], cost: final }] : [];
  for (let arc = lattice.firstArc[state]; arc < lattice.firstArc[state + 1]; arc++) {
    if (lattice.next[arc] <= state) throw new Error(`Arc ${arc} leads back`);
    const rests = pathsOf(lattice, lattice.next[arc]);
    if (rests.length === 0) throw new Error(`Arc ${arc} leads to a dead end`);
    const cost = lattice.graphCosts[arc] + lattice.acousticCosts[arc];
    paths.push(...prefixed(lattice.transitionIds[arc], lattice.words[arc], cost, rests));
  }
  return paths.sort((a, b) => a.cost - b.cost);
}

/** The paths with one more arc at their start. */
export function prefixed(transitionId, word, cost, paths) {
  return paths.map((path) => ({
    transitionIds: transitionId ? [transitionId, ...path.transitionIds] : path.transitionIds,
    words: word ? [word, ...path.words] : path.words,
    cost: cost + path.cost,
  }));
}
