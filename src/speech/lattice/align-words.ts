/**
 * Word alignment: redraws a lattice so that each arc is exactly one word or one silence.
 *
 * A decoding graph puts a word's label wherever the word becomes certain, which may be before or after its phones. So
 * along each path we queue the labels and the frames, and take a word off both queues once all of it has come.
 */

import type { Transitions } from "../fst/transitions.js";
import { continuesWord, phoneOnsets } from "./phones.js";
import type { WordBoundaries } from "./word-boundaries.js";
import {
  type Budget,
  type TimedArc,
  type TimedLattice,
  totalCost,
  WORK_PER_ARC,
  type WordLattice,
} from "./word-lattice.js";

/** A state of the input, with what has been read on the way there and is not yet on an arc of the result. */
interface Backlog {
  readonly state: number;
  readonly words: readonly number[];
  readonly transitionIds: readonly number[];
}

/** A state of the result, whose number is known once it is expanded. */
interface Junction {
  readonly backlog: Backlog;
  id: number;
}

/** An arc of the result. Nothing is left after one that ends the lattice. */
interface Span {
  readonly word: number;
  readonly cost: number;
  readonly frames: number;
  readonly rest?: Backlog;
}

/** Undefined if the budget runs out. */
export function alignWords(
  lattice: WordLattice,
  transitions: Transitions,
  boundaries: WordBoundaries,
  budget: Budget,
): TimedLattice | undefined {
  // By the frame at which they stand, which is an order in which arcs lead forward.
  const waiting: Map<string, Junction>[] = [];
  const junctionAt = (frame: number, backlog: Backlog): Junction => {
    const key = `${backlog.state} ${backlog.words} ${backlog.transitionIds}`;
    waiting[frame] ??= new Map();
    const junction = waiting[frame].get(key) ?? { backlog, id: 0 };
    waiting[frame].set(key, junction);
    return junction;
  };
  const last = { id: 0 };
  const states: (Omit<TimedArc, "next"> & { target: { id: number } })[][] = [];
  junctionAt(0, { state: 0, words: [], transitionIds: [] });
  for (let start = 0; start < waiting.length; start++) {
    for (const junction of waiting[start]?.values() ?? []) {
      const spans = nextSpans(lattice, junction.backlog, transitions, boundaries, budget);
      budget.work -= WORK_PER_ARC * spans.length;
      if (budget.work < 0) return undefined;
      const arcs = spans.map(({ word, cost, frames, rest }) => {
        return { word, cost, start, end: start + frames, target: rest ? junctionAt(start + frames, rest) : last };
      });
      junction.id = states.push(arcs) - 1;
    }
  }
  last.id = states.push([]) - 1;
  return states.map((arcs) =>
    arcs.map(({ word, target, cost, start, end }) => ({ word, next: target.id, cost, start, end })),
  );
}

/** Reads on along every path until its first word or silence is whole. */
function nextSpans(
  lattice: WordLattice,
  from: Backlog,
  transitions: Transitions,
  boundaries: WordBoundaries,
  budget: Budget,
): Span[] {
  const spans: Span[] = [];
  const stack = [{ backlog: from, cost: 0 }];
  for (let top = stack.pop(); top && budget.work >= 0; top = stack.pop()) {
    const { backlog, cost } = top;
    const { state, words, transitionIds } = backlog;
    budget.work -= 4 + words.length + (transitionIds.length >> 2);
    const phones = phoneOnsets(transitionIds, transitions);
    const frames = phones.find(({ phone }, i) => i > 0 && !continuesWord(boundaries.get(phone)))?.frame;
    const isSilence = frames && boundaries.get(phones[0].phone) === "nonword";
    if (frames && (isSilence || words.length > 0)) {
      const rest = { state, words: isSilence ? words : words.slice(1), transitionIds: transitionIds.slice(frames) };
      spans.push({ word: isSilence ? 0 : words[0], cost, frames, rest });
    } else if (state === lattice.length - 1) {
      // The frames that are left go to the next word, if it has a label. Labels with no frames are dropped.
      spans.push({ word: transitionIds.length > 0 ? (words[0] ?? 0) : 0, cost, frames: transitionIds.length });
    } else {
      for (const arc of lattice[state]) {
        const longer = {
          state: arc.next,
          words: arc.word === 0 ? words : [...words, arc.word],
          transitionIds: transitionIds.concat(arc.transitionIds),
        };
        stack.push({ backlog: longer, cost: cost + totalCost(arc) });
      }
    }
  }
  return spans;
}
