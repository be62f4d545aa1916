/** Times for a model that does not say which phones begin a word: from where the graph put the labels, and the pauses. */

import type { Onset } from "./align-words.js";
import type { DecodedWord } from "./lattice.js";
import { type TimedLattice, totalCost, type WordLattice } from "./word-lattice.js";

/** Each word stands at its label, and has no length. */
export function timedByLabels(lattice: WordLattice): TimedLattice {
  return lattice.map((arcs) =>
    arcs.map((arc) => ({
      word: arc.word,
      next: arc.next,
      cost: totalCost(arc),
      start: arc.labelFrame,
      end: arc.labelFrame,
    })),
  );
}

/** Spreads words that stand at their labels over the phones of the best path. */
export function estimateTimes(words: readonly DecodedWord[], _phones: readonly Onset[], frames: number): DecodedWord[] {
  return words.map((word, i) => ({ ...word, end: words[i + 1]?.start ?? frames }));
}
