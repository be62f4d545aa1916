/** Lattices with an arc for each word, as the stages between the search and the result hand them on. */

/**
 * The arcs of each state. State 0 is the start, every arc leads to a later state, and every state lies on a path to
 * the last one, which alone is final.
 */
export type WordGraph<Arc> = readonly (readonly Arc[])[];

/** An arc of the determinised lattice. */
export interface WordArc {
  /** 0 only on arcs from the start and to the end. */
  readonly word: number;
  readonly next: number;
  readonly graphCost: number;
  readonly acousticCost: number;
  /** Joined along a path, they are its alignment. They may run ahead of the words, or lag behind. */
  readonly transitionIds: readonly number[];
  /** Where the decoding graph put the word's label, on the best path through this arc. */
  readonly labelFrame: number;
}

/** One path for each sequence of words. */
export type WordLattice = WordGraph<WordArc>;

/** A word, or 0 for what lies between words, with its frames. */
export interface TimedArc {
  readonly word: number;
  readonly next: number;
  readonly cost: number;
  readonly start: number;
  readonly end: number;
}

export type TimedLattice = WordGraph<TimedArc>;

/** The work that a stage may still do, counted in arcs followed. It gives up when that falls below 0. */
export interface Budget {
  work: number;
}

/** What a stage pays for an arc that it makes, which takes memory, and time in the stages after it. */
export const WORK_PER_ARC = 16;

export function totalCost(arc: WordArc): number {
  return arc.graphCost + arc.acousticCost;
}

export function scaleGraphCosts(lattice: WordLattice, scale: number): WordLattice {
  return lattice.map((arcs) => arcs.map((arc) => ({ ...arc, graphCost: arc.graphCost * scale })));
}

/** The arcs of the cheapest path. */
export function bestArcs<Arc extends { readonly next: number }>(
  lattice: WordGraph<Arc>,
  costOf: (arc: Arc) => number,
): Arc[] {
  const last = lattice.length - 1;
  const remaining = new Float64Array(lattice.length);
  const choices = new Array<Arc>(last);
  const costVia = (arc: Arc) => costOf(arc) + remaining[arc.next];
  for (let state = last - 1; state >= 0; state--) {
    choices[state] = lattice[state].reduce((best, arc) => (costVia(arc) < costVia(best) ? arc : best));
    remaining[state] = costVia(choices[state]);
  }
  const path: Arc[] = [];
  for (let state = 0; state < last; state = choices[state].next) path.push(choices[state]);
  return path;
}
