/** From the search's lattice to words with times and confidences. */

import type { Transitions } from "../fst/transitions.js";
import { alignWords } from "./align-words.js";
import { minimumBayesRisk } from "./bayes-risk.js";
import { determinize } from "./determinize.js";
import { estimateTimes, timedByLabels } from "./estimate-times.js";
import type { DecodedWord, Lattice } from "./lattice.js";
import { nBest, type RankedPath } from "./n-best.js";
import { pathCosts } from "./path-costs.js";
import { fitsBoundaries, phoneOnsets } from "./phones.js";
import type { WordBoundaries } from "./word-boundaries.js";
import { type Budget, bestArcs, scaleGraphCosts, totalCost, type WordLattice } from "./word-lattice.js";

export interface LatticeOptions {
  readonly transitions: Transitions;
  /** Without them, or if the phones do not fit them, times are estimates. */
  readonly wordBoundaries?: WordBoundaries | undefined;
  /** Estimated times leave these out. */
  readonly silencePhones?: readonly number[];
  /** Sentences that cost this much more than the best one are left out. */
  readonly latticeBeam: number;
  /** Multiplies the graph's costs, after pruning. Vosk uses 0.9. */
  readonly graphScale: number;
  /** Changes the graph's costs, before they are scaled. Undefined if the budget runs out. */
  readonly rescore?: ((lattice: WordLattice, budget: Budget) => WordLattice | undefined) | undefined;
}

export interface DecodedSentence extends Omit<RankedPath, "arcs"> {
  readonly words: DecodedWord[];
}

/** Past this much work, counted in arcs followed, the beam is halved. Clean speech takes up to about 250 at a beam of 6. */
export const MAX_LATTICE_WORK_PER_FRAME = 1000;

/** The most work for an utterance of any length, which bounds the memory. */
export const MAX_LATTICE_WORK = 1_000_000;

/** A short utterance may take as much work as one that is this much longer. */
const SPARE_FRAMES = 100;

/** Halving starts from no more than this, so that it ends soon. */
const MAX_BEAM = 16;

/**
 * The words with the fewest expected errors, in order and without overlaps. Their times are means over the paths, so
 * need not be whole frames. A lattice that is too dense is pruned harder, and one with no path gives no words.
 */
export function decodeLattice(lattice: Lattice, options: LatticeOptions): DecodedWord[] {
  return decodeSentences(lattice, options, 0).words;
}

/** The words of `decodeLattice`, and up to `count` of the likeliest sentences. */
export function decodeSentences(
  lattice: Lattice,
  options: LatticeOptions,
  count: number,
): { words: DecodedWord[]; sentences: DecodedSentence[] } {
  const costs = pathCosts(lattice);
  if (!Number.isFinite(costs.remaining[0])) return { words: [], sentences: [] };
  const work = Math.min(MAX_LATTICE_WORK_PER_FRAME * (costs.frames + SPARE_FRAMES), MAX_LATTICE_WORK);
  // Ties can make a lattice dense at any beam, so the last resort is the best path alone.
  for (let beam = options.latticeBeam; ; beam = beam > 1 ? Math.min(beam, MAX_BEAM) / 2 : -Infinity) {
    const budget = { work: beam === -Infinity ? Infinity : work };
    const pruned = determinize(lattice, costs, beam, budget);
    const rescored = pruned && options.rescore ? options.rescore(pruned, budget) : pruned;
    const scaled = rescored && scaleGraphCosts(rescored, options.graphScale);
    const words = scaled && chooseWords(scaled, options, budget);
    if (!words) continue;
    const sentences = nBest(scaled, count).map(({ arcs, ...rank }) => {
      const alone = [...arcs.map((arc, state) => [{ ...arc, next: state + 1 }]), []];
      return { ...rank, words: chooseWords(alone, options, { work: Infinity }) ?? [] };
    });
    return { words, sentences };
  }
}

function chooseWords(lattice: WordLattice, options: LatticeOptions, budget: Budget): DecodedWord[] | undefined {
  const { transitions, wordBoundaries, silencePhones = [] } = options;
  const best = bestArcs(lattice, totalCost);
  const alignment = best.flatMap((arc) => arc.transitionIds);
  const phones = phoneOnsets(alignment, transitions);
  if (wordBoundaries && fitsBoundaries(phones, best.filter(({ word }) => word !== 0).length, wordBoundaries)) {
    const aligned = alignWords(lattice, transitions, wordBoundaries, budget);
    return aligned && minimumBayesRisk(aligned);
  }
  return estimateTimes(minimumBayesRisk(timedByLabels(lattice)), phones, alignment.length, silencePhones);
}
