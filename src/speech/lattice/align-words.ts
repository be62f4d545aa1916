/**
 * Word alignment: redraws a lattice so that each arc is exactly one word or one silence.
 *
 * A decoding graph puts a word's label wherever the word becomes certain, which may be before or after its phones. So
 * along each path we queue the labels, and the frames at which the phones begin a word, and pair the two in order.
 */

import type { Transitions } from "../fst/transitions.js";
import type { PhonePosition, WordBoundaries } from "./word-boundaries.js";
import {
  type Budget,
  type TimedArc,
  type TimedLattice,
  totalCost,
  type WordArc,
  type WordLattice,
} from "./word-lattice.js";

/** Where a phone begins. */
export interface Onset {
  readonly frame: number;
  readonly phone: number;
}

/** A state of the input, with what has been read on the way there and is not yet on an arc of the result. */
interface Backlog {
  readonly state: number;
  readonly words: readonly number[];
  /** Of words and silences. */
  readonly onsets: readonly Onset[];
}

/** A state of the result. */
interface Junction {
  readonly backlog: Backlog;
  id: number;
}

/** Reads an alignment piece by piece. Self-loops follow the transition out of their state, as in all of Kaldi's graphs. */
export function phoneOnsets(
  transitionIds: readonly number[],
  { phone, isSelfLoop, isFinal }: Transitions,
  { frame, phoneIsOver } = { frame: 0, phoneIsOver: true },
): { onsets: Onset[]; frame: number; phoneIsOver: boolean } {
  const onsets: Onset[] = [];
  for (const id of transitionIds) {
    if (!isSelfLoop[id]) {
      if (phoneIsOver) onsets.push({ frame, phone: phone[id] });
      phoneIsOver = isFinal[id] === 1;
    }
    frame++;
  }
  return { onsets, frame, phoneIsOver };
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

function continuesWord(position: PhonePosition | undefined): boolean {
  return position === "internal" || position === "end";
}

/** Undefined if the budget runs out. */
export function alignWords(
  lattice: WordLattice,
  transitions: Transitions,
  boundaries: WordBoundaries,
  budget: Budget,
): TimedLattice | undefined {
  const { onsetsOf, frames } = wordOnsets(lattice, transitions, boundaries);
  // By the frame at which they stand, which is an order in which arcs lead forward.
  const junctions = Array.from({ length: frames + 1 }, () => new Map<string, Junction>());
  const junctionOf = (backlog: Backlog): Junction => {
    const { state, words, onsets } = backlog;
    const key = `${state} ${words} ${onsets.map(({ frame, phone }) => `${frame}:${phone}`)}`;
    const known = junctions[onsets[0]?.frame ?? 0];
    const junction = known.get(key) ?? { backlog, id: 0 };
    known.set(key, junction);
    return junction;
  };
  const last = { id: 0 };
  const states: (Omit<TimedArc, "next"> & { target: { id: number } })[][] = [];
  junctionOf({ state: 0, words: [], onsets: [] });
  for (const known of junctions) {
    for (const junction of known.values()) {
      const arcs: (typeof states)[number] = [];
      junction.id = states.push(arcs) - 1;
      const stack = [{ backlog: junction.backlog, cost: 0 }];
      for (let top = stack.pop(); top; top = stack.pop()) {
        const { cost, backlog } = top;
        const { state, words, onsets } = backlog;
        budget.steps -= 1 + words.length + onsets.length;
        if (budget.steps < 0) return undefined;
        const isSilence = onsets.length > 0 && boundaries.get(onsets[0].phone) === "nonword";
        if (onsets.length > 1 && (isSilence || words.length > 0)) {
          const target = junctionOf({ state, words: isSilence ? words : words.slice(1), onsets: onsets.slice(1) });
          arcs.push({ word: isSilence ? 0 : words[0], target, cost, start: onsets[0].frame, end: onsets[1].frame });
        } else if (state === lattice.length - 1) {
          // The frames that are left go to the next word, if it has a label. Labels with no frames are dropped.
          const word = onsets.length > 0 ? (words[0] ?? 0) : 0;
          arcs.push({ word, target: last, cost, start: onsets[0]?.frame ?? frames, end: frames });
        } else {
          for (const arc of lattice[state]) {
            const longer = {
              state: arc.next,
              words: arc.word === 0 ? words : [...words, arc.word],
              onsets: onsets.concat(onsetsOf.get(arc) ?? []),
            };
            stack.push({ backlog: longer, cost: cost + totalCost(arc) });
          }
        }
      }
    }
  }
  last.id = states.push([]) - 1;
  return states.map((arcs) =>
    arcs.map(({ word, target, cost, start, end }) => ({ word, next: target.id, cost, start, end })),
  );
}

/** For each arc, where words and silences begin among its frames. */
function wordOnsets(lattice: WordLattice, transitions: Transitions, boundaries: WordBoundaries) {
  const onsetsOf = new Map<WordArc, Onset[]>();
  const progress = lattice.map(() => ({ frame: 0, phoneIsOver: true }));
  lattice.forEach((arcs, state) => {
    for (const arc of arcs) {
      const read = phoneOnsets(arc.transitionIds, transitions, progress[state]);
      progress[arc.next] = read;
      onsetsOf.set(
        arc,
        read.onsets.filter(({ phone }) => !continuesWord(boundaries.get(phone))),
      );
    }
  });
  return { onsetsOf, frames: progress[lattice.length - 1].frame };
}
