/**
 * Minimum Bayes risk decoding: the words with the least expected edit distance to the paths of a lattice.
 *
 * A hypothesis is a row of slots: its words, with an empty slot before, between and after them. Aligning the whole
 * lattice to it says how likely each word is in each slot. Every slot then takes its likeliest word, until none changes.
 * See Xu, Povey, Mangu and Zhu, "Minimum Bayes risk decoding and system combination based on a recursion for edit
 * distance", 2011.
 */

import type { DecodedWord } from "./lattice.js";
import { bestArcs, type TimedArc, type TimedLattice } from "./word-lattice.js";

/** Two or three rounds are usual. */
const MAX_ROUNDS = 10;

/** A state is aligned only with slots this near to it in time, so that the work grows linearly with an utterance. */
const RADIUS = 16;
const BAND = 2 * RADIUS + 1;

/** A little more than other edits, so that an extra word goes into an empty slot, where it is counted. */
const INSERTION_COST = 1 + 1e-5;

/** Distances this close are equal, so that rounding, which differs between JavaScript engines, chooses no word. */
const TIE = 1e-9;

/** How an arc comes to a slot: its word fills the slot, its word falls after it, or the slot is passed over. */
const FILL = 0;
const INSERT = 1;
const SKIP = 2;

/** For one word in one slot: its probability, and its times weighted by that. */
interface Tally {
  mass: number;
  start: number;
  end: number;
}

export function minimumBayesRisk(lattice: TimedLattice): DecodedWord[] {
  const shares = arcShares(lattice);
  let words: DecodedWord[] = bestArcs(lattice, (arc) => arc.cost)
    .filter(({ word }) => word !== 0)
    .map(({ word, start, end }) => ({ word, start, end, confidence: 1 }));
  for (let round = 0, hasChanged = true; hasChanged && round < MAX_ROUNDS; round++) {
    const slots = Int32Array.from({ length: 2 * words.length + 1 }, (_, slot) =>
      slot % 2 ? words[slot >> 1].word : 0,
    );
    const winners = tallySlots(lattice, shares, slots, bandStarts(lattice, words)).map(likeliest);
    hasChanged = winners.some((winner, slot) => (winner?.word ?? 0) !== slots[slot]);
    words = winners.filter((winner) => winner !== undefined);
  }
  return withoutOverlaps(words);
}

/** For each arc, its share of the probability of all the paths into its next state. */
function arcShares(lattice: TimedLattice): number[][] {
  const logMass = new Float64Array(lattice.length).fill(-Infinity).fill(0, 0, 1);
  lattice.forEach((arcs, state) => {
    for (const { next, cost } of arcs) {
      const added = logMass[state] - cost;
      logMass[next] = Math.max(logMass[next], added) + Math.log1p(Math.exp(-Math.abs(logMass[next] - added)));
    }
  });
  // Beside a huge cost the logarithms lose their digits, and the shares would add up to more than 1.
  const totals = new Float64Array(lattice.length);
  const shareOf = (state: number, { next, cost }: TimedArc) => Math.exp(logMass[state] - cost - logMass[next]);
  lattice.forEach((arcs, state) => {
    for (const arc of arcs) totals[arc.next] += shareOf(state, arc);
  });
  return lattice.map((arcs, state) => arcs.map((arc) => shareOf(state, arc) / totals[arc.next]));
}

/** For each state, the fewest slots that the paths into it are aligned with. It never falls along a path. */
function bandStarts(lattice: TimedLattice, words: readonly DecodedWord[]): Int32Array {
  const starts = new Int32Array(lattice.length);
  lattice.forEach((arcs, state) => {
    for (const { next, end } of arcs) {
      let passed = starts[state] >> 1;
      while (passed < words.length && (words[passed].start < end || next === lattice.length - 1)) passed++;
      starts[next] = Math.max(starts[next], starts[state], 2 * passed - RADIUS);
    }
  });
  return starts;
}

/** The words that the lattice's paths put in each slot. */
function tallySlots(
  lattice: TimedLattice,
  shares: number[][],
  slots: Int32Array,
  starts: Int32Array,
): Map<number, Tally>[] {
  // A cell is a state and a count of slots. It holds the mean edit distance between the paths there and those slots.
  const distances = new Float64Array(lattice.length * BAND);
  const rowOf = (state: number) => state * BAND - starts[state];
  const lastOf = (state: number) => Math.min(slots.length, starts[state] + BAND - 1);
  const viaArc = new Float64Array(slots.length + 1);
  const edits = new Uint8Array(slots.length + 1);

  /** Fills `viaArc` and `edits` with the distances of the paths that end in this arc, and the last edit of each. */
  const extend = (state: number, { word, next }: TimedArc) => {
    const row = rowOf(state);
    const first = starts[state];
    const last = lastOf(state);
    const insertion = word === 0 ? 0 : INSERTION_COST;
    viaArc[first] = distances[row + first] + insertion;
    edits[first] = INSERT;
    for (let count = first + 1, end = lastOf(next); count <= end; count++) {
      const expected = slots[count - 1];
      const fill = count - 1 > last ? Infinity : distances[row + count - 1] + (word === expected ? 0 : 1);
      const insert = count > last ? Infinity : distances[row + count] + insertion;
      const skip = viaArc[count - 1] + (expected === 0 ? 0 : 1);
      edits[count] = fill - TIE <= insert && fill - TIE <= skip ? FILL : insert - TIE <= skip ? INSERT : SKIP;
      viaArc[count] = edits[count] === FILL ? fill : edits[count] === INSERT ? insert : skip;
    }
  };

  for (let count = 0; count <= lastOf(0); count++) distances[count] = count >> 1;
  lattice.forEach((arcs, state) => {
    arcs.forEach((arc, i) => {
      extend(state, arc);
      const row = rowOf(arc.next);
      const share = shares[state][i];
      for (let count = starts[arc.next], last = lastOf(arc.next); count <= last; count++) {
        distances[row + count] += share * viaArc[count];
      }
    });
  });

  // All the probability starts in the last cell, and flows back along the edits that were chosen.
  const tallies = Array.from(slots, () => new Map<number, Tally>());
  const masses = new Float64Array(distances.length);
  masses[rowOf(lattice.length - 1) + slots.length] = 1;
  for (let state = lattice.length - 2; state >= 0; state--) {
    lattice[state].forEach((arc, i) => {
      extend(state, arc);
      const { word, next, start, end } = arc;
      let mass = 0;
      for (let count = lastOf(next); count >= starts[state]; count--) {
        if (count >= starts[next]) mass += shares[state][i] * masses[rowOf(next) + count];
        if (mass === 0 || edits[count] === SKIP) continue;
        masses[rowOf(state) + count - (edits[count] === FILL ? 1 : 0)] += mass;
        if (edits[count] === FILL && word !== 0) {
          const tally = tallies[count - 1].get(word) ?? { mass: 0, start: 0, end: 0 };
          tally.mass += mass;
          tally.start += mass * start;
          tally.end += mass * end;
          tallies[count - 1].set(word, tally);
        }
        mass = 0;
      }
    });
  }
  return tallies;
}

/** Undefined if the slot is likeliest to be empty. Of equals, the word with the highest number wins, as in Kaldi. */
function likeliest(tallies: Map<number, Tally>): DecodedWord | undefined {
  let best: DecodedWord | undefined;
  let empty = 1;
  for (const [word, { mass, start, end }] of tallies) {
    empty -= mass;
    const confidence = Math.fround(mass);
    if (best && (confidence - best.confidence || word - best.word) < 0) continue;
    best = { word, start: start / mass, end: end / mass, confidence };
  }
  return best && best.confidence >= Math.fround(empty) ? best : undefined;
}

/** Times are means over different paths, so neighbours can overlap. They then share their span by their lengths. */
function withoutOverlaps(words: DecodedWord[]): DecodedWord[] {
  for (let i = 1; i < words.length; i++) {
    const [before, after] = [words[i - 1], words[i]];
    if (before.end <= after.start) continue;
    const start = Math.max(words[i - 2]?.end ?? 0, Math.min(before.start, after.start));
    const end = Math.max(before.end, after.end);
    const length = before.end - before.start;
    const middle = length > 0 ? start + ((end - start) * length) / (length + after.end - after.start) : start;
    words[i - 1] = { ...before, start, end: middle };
    words[i] = { ...after, start: middle, end };
  }
  return words;
}
