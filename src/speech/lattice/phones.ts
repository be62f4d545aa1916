/** The phones of an alignment, and how they group into words. */

import type { Transitions } from "../fst/transitions.js";
import type { DecodedWord, Path } from "./lattice.js";
import type { PhonePosition, WordBoundaries } from "./word-boundaries.js";

/** Where a phone begins. */
export interface Onset {
  readonly frame: number;
  readonly phone: number;
}

/** The alignment must begin with a phone. Self-loops follow the transition out of their state, as in Kaldi's graphs. */
export function phoneOnsets(transitionIds: ArrayLike<number>, { phone, isSelfLoop, isFinal }: Transitions): Onset[] {
  const onsets: Onset[] = [];
  let phoneIsOver = true;
  for (let frame = 0; frame < transitionIds.length; frame++) {
    const id = transitionIds[frame];
    if (isSelfLoop[id]) continue;
    if (phoneIsOver) onsets.push({ frame, phone: phone[id] });
    phoneIsOver = isFinal[id] === 1;
  }
  return onsets;
}

export function continuesWord(position: PhonePosition | undefined): boolean {
  return position === "internal" || position === "end";
}

/** Whether the phones of a path spell whole words, about as many as it has. It may stop in the middle of one. */
export function fitsBoundaries(phones: readonly Onset[], wordCount: number, boundaries: WordBoundaries): boolean {
  let spelled = 0;
  let isInWord = false;
  for (const { phone } of phones) {
    const position = boundaries.get(phone);
    if (!position || continuesWord(position) !== isInWord) return false;
    if (!isInWord && position !== "nonword") spelled++;
    isInWord = position === "begin" || position === "internal";
  }
  // Where a path is cut short, labels and phones can be two words apart.
  return Math.abs(spelled - wordCount) <= Math.min(2, spelled + 1);
}

/** The words of one path that have both a label and a first phone. Undefined if the boundaries cannot tell. */
export function wordsOnPath(
  { transitionIds, words }: Path,
  transitions: Transitions,
  boundaries: WordBoundaries | undefined,
): DecodedWord[] | undefined {
  const phones = phoneOnsets(transitionIds, transitions);
  if (!boundaries || !fitsBoundaries(phones, words.length, boundaries)) return undefined;
  return phones
    .filter(({ phone }) => !continuesWord(boundaries.get(phone)))
    .map(({ phone, frame }, i, onsets) => ({ phone, start: frame, end: onsets[i + 1]?.frame ?? transitionIds.length }))
    .filter(({ phone }) => boundaries.get(phone) !== "nonword")
    .slice(0, words.length)
    .map(({ start, end }, i) => ({ word: words[i], start, end, confidence: 1 }));
}
