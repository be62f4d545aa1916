/** Small grammars over a model's words, as programs build them. */

import { ARC, type Fst, floatsOf } from "./fst.js";
import { sortArcs } from "./graph.js";

/** The state that stands for the model's own language model. There, any words may be said, and the utterance may end. */
export const MODEL_STATE = 0;

export interface AcceptorArc {
  readonly from: number;
  readonly to: number;
  /** 0 for an epsilon or backoff arc. Those must form no cycle. */
  readonly word: number;
  /** Minus the log of a probability. */
  readonly cost: number;
}

/** States are numbered from 1. A grammar that never mentions `MODEL_STATE` takes the language model's place. */
export interface WordAcceptor {
  readonly start: number;
  readonly arcs: readonly AcceptorArc[];
  /** The cost of ending in each state that is final. */
  readonly finals: ReadonlyMap<number, number>;
}

export function countStates({ start, arcs, finals }: WordAcceptor): number {
  const last = arcs.reduce((most, { from, to }) => Math.max(most, from, to), start);
  return 1 + [...finals.keys()].reduce((a, b) => Math.max(a, b), last);
}

/** As flat arrays, sorted by input label. `inputOf` gives the input label of a word. */
export function fstOf({ start, arcs, finals }: WordAcceptor, states: number, inputOf = (word: number) => word): Fst {
  const firstArc = new Int32Array(states + 1);
  for (const { from } of arcs) firstArc[from + 1]++;
  for (let state = 0; state < states; state++) firstArc[state + 1] += firstArc[state];
  const free = firstArc.slice();
  const flat = new Int32Array(ARC.words * arcs.length);
  const weights = floatsOf(flat);
  for (const { from, to, word, cost } of arcs) {
    const at = ARC.words * free[from]++;
    flat[at + ARC.input] = word && inputOf(word);
    flat[at + ARC.output] = word;
    flat[at + ARC.next] = to;
    weights[at + ARC.weight] = cost;
  }
  const costs = Float32Array.from({ length: states }, (_, state) => finals.get(state) ?? Infinity);
  return sortArcs({ start, finals: costs, firstArc, arcs: flat }, ARC.input);
}
