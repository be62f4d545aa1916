/** What the search found in one utterance. */

/**
 * All paths that came near the best, one arc for each frame or epsilon. State 0 is the start, every arc leads to a
 * later state, and every state lies on a path to a final one. It may have no states.
 */
export interface Lattice {
  /** The graph's cost of ending in each state, or Infinity. */
  readonly finals: Float32Array;
  /** The arcs of state s are those from firstArc[s] up to firstArc[s + 1]. The other arrays have an entry for each arc. */
  readonly firstArc: Int32Array;
  readonly next: Int32Array;
  /** 0 where the arc takes no frame. */
  readonly transitionIds: Int32Array;
  /** 0 where it has no word. */
  readonly words: Int32Array;
  readonly graphCosts: Float32Array;
  readonly acousticCosts: Float32Array;
}

/** One path through the graph. */
export interface Path {
  /** One for each frame. */
  readonly transitionIds: Int32Array;
  readonly words: Int32Array;
}

/** A word of the result. Times count the network's output frames from the start of the lattice. */
export interface DecodedWord {
  readonly word: number;
  readonly start: number;
  readonly end: number;
  readonly confidence: number;
}
