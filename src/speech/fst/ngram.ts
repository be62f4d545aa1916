/**
 * Expands OpenFst's `ngram` type into plain arcs.
 *
 * Its states are the histories of a backoff model, as a tree numbered breadth first: state 0 is the empty history, and a
 * child adds one older word to its parent, to which it backs off. An arc stores only its word and cost. It leads to the
 * longest history in the tree that the word and the words before it make.
 */

import type { Cursor } from "./cursor.js";
import { ARC, type Fst, floatsOf } from "./fst.js";
import { MAX_LABEL } from "./limits.js";

/** Finding where an arc leads takes a step for each word of history, so a damaged tree must not be deep. */
export const MAX_NGRAM_ORDER = 32;

export function nextNgramFst(cursor: Cursor): Fst {
  const [states, ngrams, finalCount] = [cursor.count(8), cursor.count(8), cursor.count(4)];
  const bits = (count: number) => cursor.int32s(Math.ceil(count / 64) * 2);
  // The tree opens with the bits 1, 0 for the root, and the n-grams with a 0.
  const firstChild = unaryOffsets(bits(2 * states + 1), 2, states, 1);
  const firstNgram = unaryOffsets(bits(ngrams + states + 1), 1, states, 0);
  const isFinal = bits(states);
  const oldestWord = cursor.int32s(states + 1);
  const words = cursor.int32s(ngrams);
  const backoffCosts = cursor.int32s(states + 1);
  const finalCosts = floatsOf(cursor.int32s(finalCount));
  const costs = cursor.int32s(ngrams + 1);
  const damaged = () => cursor.error("The n-gram FST is damaged");
  if (states < 2 || firstChild[states] !== states || firstNgram[states] !== ngrams) throw damaged();

  const parents = new Int32Array(states);
  const depths = new Uint8Array(states);
  const finals = new Float32Array(states);
  for (let state = 0, final = 0; state < states; state++) {
    if (firstChild[state] <= state || depths[state] >= MAX_NGRAM_ORDER) throw damaged();
    for (let child = firstChild[state]; child < firstChild[state + 1]; child++) {
      parents[child] = state;
      depths[child] = depths[state] + 1;
    }
    finals[state] = bitAt(isFinal, state) ? finalCosts[final++] : Infinity;
  }

  // The root has a child for nearly every word, so those are looked up directly.
  const lastWord = oldestWord[firstChild[1] - 1];
  if (lastWord < 0 || lastWord > MAX_LABEL) throw damaged();
  const stateOfWord = new Int32Array(lastWord + 1);
  for (let state = 1; state < firstChild[1]; state++) stateOfWord[oldestWord[state]] = state;

  const firstArc = new Int32Array(states + 1);
  const arcs = new Int32Array((ngrams + states - 1) * ARC.words);
  const history = new Int32Array(MAX_NGRAM_ORDER);
  for (let state = 0, at = 0; state < states; state++) {
    const depth = depths[state];
    for (let node = state, age = depth - 1; age >= 0; node = parents[node]) history[age--] = oldestWord[node];
    if (state > 0) {
      arcs[at + ARC.weight] = backoffCosts[state];
      arcs[at + ARC.next] = parents[state];
      at += ARC.words;
    }
    for (let ngram = firstNgram[state]; ngram < firstNgram[state + 1]; ngram++, at += ARC.words) {
      const word = words[ngram];
      let next = stateOfWord[word] ?? 0;
      for (let age = 0; age < depth && next > 0; age++) {
        const child = find(oldestWord, firstChild[next], firstChild[next + 1], history[age]);
        if (child < 0) break;
        next = child;
      }
      arcs[at + ARC.input] = word;
      arcs[at + ARC.output] = word;
      arcs[at + ARC.weight] = costs[ngram];
      arcs[at + ARC.next] = next;
    }
    firstArc[state + 1] = at / ARC.words;
  }
  return { start: 1, finals, firstArc, arcs };
}

function bitAt(bits: Int32Array, at: number): number {
  return (bits[at >>> 5] >>> (at & 31)) & 1;
}

/** The running totals of `count` numbers, each written as that many ones and then a zero. */
function unaryOffsets(bits: Int32Array, firstBit: number, count: number, total: number): Int32Array {
  const offsets = new Int32Array(count + 1);
  offsets[0] = total;
  for (let at = firstBit, index = 1; index <= count; at++) {
    if (bitAt(bits, at)) total++;
    else offsets[index++] = total;
  }
  return offsets;
}

/** Where `value` is in a sorted range, or −1. */
function find(values: Int32Array, low: number, high: number, value: number): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] === value) return middle;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return -1;
}
