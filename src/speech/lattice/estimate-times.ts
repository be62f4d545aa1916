/** Times for a model that does not say which phones begin a word: from where the graph put the labels, and the pauses. */

import type { DecodedWord } from "./lattice.js";
import type { Onset } from "./phones.js";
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

/** A word becomes certain, and so gets its label, about this many phones after its first. */
const USUAL_LAG = 3;

/** Spreads words that stand at their labels over the phones of the best path, leaving its silences out. */
export function estimateTimes(
  words: readonly DecodedWord[],
  phones: readonly Onset[],
  frames: number,
  silencePhones: readonly number[],
): DecodedWord[] {
  const spoken = phones
    .map(({ frame, phone }, i) => ({ phone, start: frame, end: phones[i + 1]?.frame ?? frames }))
    .filter(({ phone }) => !silencePhones.includes(phone));
  if (spoken.length < words.length) return words.map((word, i) => ({ ...word, end: words[i + 1]?.start ?? frames }));
  const followsPause = (at: number) => at === 0 || at === spoken.length || spoken[at - 1].end < spoken[at].start;

  // Each word is sure of one phone: the one at its label, or the nearest that is free. The rest are shared out.
  let labelled = -1;
  const spans = words.map(({ start }, i) => {
    const earliest = labelled + 1;
    const latest = spoken.length - words.length + i;
    labelled = earliest;
    while (labelled < latest && spoken[labelled + 1].start <= start) labelled++;
    return { earliest, labelled };
  });
  const firsts = spans.map(({ earliest, labelled }) => {
    for (let at = labelled; at >= earliest; at--) if (followsPause(at)) return at;
    return Math.max(earliest, labelled - USUAL_LAG);
  });
  return words.map((word, i) => {
    let after = spans[i].labelled + 1;
    while (after !== firsts[i + 1] && !followsPause(after)) after++;
    return { ...word, start: spoken[firsts[i]].start, end: spoken[after - 1].end };
  });
}
