/** Reads OpenFst's `ngram` type. Making arcs of it takes long, so assembly/decoder/ngram.ts does so for the states in use. */

import type { Cursor } from "./cursor.js";
import { ARC, checkCosts, checkLabel, type Fst, floatsOf, type NgramFst } from "./fst.js";

/** Finding where an arc leads takes a step for each word of history, so a damaged tree must not be deep. */
export const MAX_NGRAM_ORDER = 32;

const DAMAGED = "The n-gram FST is damaged";

export function nextNgramFst(cursor: Cursor): NgramFst {
  const [states, ngrams, finalCount] = [cursor.count(8), cursor.count(8), cursor.count(4)];
  const bits = (count: number) => cursor.int32s(Math.ceil(count / 64) * 2);
  // The tree opens with the bits 1, 0 for the root, and the n-grams with a 0.
  const firstChild = unaryOffsets(bits(2 * states + 1), 2, states, 1);
  const firstNgram = unaryOffsets(bits(ngrams + states + 1), 1, states, 0);
  const isFinal = bits(states);
  const oldestWord = cursor.int32s(states + 1);
  const words = cursor.int32s(ngrams);
  const backoffCosts = floatsOf(cursor.int32s(states + 1));
  const finalCosts = floatsOf(cursor.int32s(finalCount));
  const costs = floatsOf(cursor.int32s(ngrams + 1)).subarray(0, ngrams);
  if (states < 2 || firstChild[states] !== states || firstNgram[states] !== ngrams) throw cursor.error(DAMAGED);

  const parents = parentsOf(firstChild, cursor);
  const finals = finalsOf(isFinal, finalCosts, states);
  for (const part of [finals, backoffCosts.subarray(1, states), costs]) checkCosts(part);
  const wordStates = new Int32Array(lastWordOf(firstNgram, words, cursor) + 1);
  for (let state = 1; state < firstChild[1]; state++) wordStates[checkLabel(oldestWord[state])] = state;
  return { start: 1, finals, parents, backoffCosts, firstChild, oldestWord, wordStates, firstNgram, words, costs };
}

/** The arcs of state 0, the empty history, as those of an FST with no other state. */
export function unigramsOf({ wordStates, firstNgram, words, costs }: NgramFst): Pick<Fst, "firstArc" | "arcs"> {
  const arcs = new Int32Array(firstNgram[1] * ARC.words);
  const weights = floatsOf(arcs);
  for (let ngram = 0, at = 0; at < arcs.length; ngram++, at += ARC.words) {
    arcs[at + ARC.input] = arcs[at + ARC.output] = words[ngram];
    weights[at + ARC.weight] = costs[ngram];
    arcs[at + ARC.next] = wordStates[words[ngram]];
  }
  return { firstArc: Int32Array.of(0, firstNgram[1]), arcs };
}

function parentsOf(firstChild: Int32Array, cursor: Cursor): Int32Array {
  const parents = new Int32Array(firstChild.length - 1);
  const depths = new Uint8Array(parents.length);
  for (let state = 0; state < parents.length; state++) {
    if (firstChild[state] <= state || depths[state] >= MAX_NGRAM_ORDER) throw cursor.error(DAMAGED);
    for (let child = firstChild[state]; child < firstChild[state + 1]; child++) {
      parents[child] = state;
      depths[child] = depths[state] + 1;
    }
  }
  return parents;
}

function finalsOf(isFinal: Int32Array, costs: Float32Array, states: number): Float32Array {
  const finals = new Float32Array(states).fill(Infinity);
  for (let state = 0, at = 0; state < states; state++) {
    if ((isFinal[state >>> 5] >>> (state & 31)) & 1) finals[state] = costs[at++];
  }
  return finals;
}

/** Also checks that each state's words ascend, and that none is epsilon. */
function lastWordOf(firstNgram: Int32Array, words: Int32Array, cursor: Cursor): number {
  let last = 0;
  for (let state = 1, ngram = 0; state < firstNgram.length; state++) {
    for (let previous = 0, end = firstNgram[state]; ngram < end; previous = words[ngram++]) {
      if (words[ngram] <= previous) throw cursor.error(DAMAGED);
      if (words[ngram] > last) last = words[ngram];
    }
  }
  return checkLabel(last);
}

/** The running totals of `count` numbers, each written as that many ones and then a zero. */
function unaryOffsets(bits: Int32Array, firstBit: number, count: number, total: number): Int32Array {
  const offsets = new Int32Array(count + 1);
  offsets[0] = total;
  for (let word = 0, index = 1; index <= count; word++) {
    for (let zeros = ~bits[word] & (word === 0 ? -1 << firstBit : -1); zeros !== 0 && index <= count; index++) {
      const at = 32 * word + 31 - Math.clz32(zeros & -zeros);
      // Every bit before this zero is a one, except the zeros of the earlier numbers.
      offsets[index] = total + at - firstBit - (index - 1);
      zeros &= zeros - 1;
    }
  }
  return offsets;
}
