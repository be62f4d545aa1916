/**
 * A trigram of the text, laid over the model's language model. The search follows the text wherever the speech does,
 * from any place in it, and hears other speech as other words. It need not know how far the reader has got.
 */

import { type AcceptorArc, MODEL_STATE, type WordAcceptor } from "../fst/word-acceptor.js";

/** In place of a word that the model lacks. */
export const UNKNOWN = 0;

/** A word's is on top of its surprise in the text. Halving or doubling these changes little, on either kind of graph. */
const COSTS = { word: 1, skipping: 6, leaving: 2 };

/** In a long text, a word that comes once must still be likelier than in the language model. */
const MAX_SURPRISE = 6;

/** What follows one history of up to two words. */
interface History {
  readonly state: number;
  total: number;
  readonly followers: Map<number, { count: number; readonly to: number }>;
}

export function textGrammar(labels: readonly number[]): WordAcceptor {
  const histories = new Map<string, History>();
  /** That of the `length` words before `end`. */
  const historyAt = (end: number, length: number) => {
    const key = labels.slice(end - length, end).join();
    const history = histories.get(key) ?? { state: MODEL_STATE + histories.size, total: 0, followers: new Map() };
    histories.set(key, history);
    return history;
  };
  const follow = (from: History, at: number, to: History, count: number) => {
    const follower = from.followers.get(labels[at]) ?? { count: 0, to: to.state };
    from.followers.set(labels[at], follower);
    follower.count += count;
    from.total += count;
  };
  // The empty history is the model's own state.
  historyAt(0, 0);
  const beforeUnknown = new Set<number>();
  /** How many known words come just before this one, up to two. */
  let known = 0;
  labels.forEach((label, at) => {
    for (let length = 0; length <= known; length++) {
      const from = historyAt(at, length);
      if (label === UNKNOWN) beforeUnknown.add(from.state);
      else follow(from, at, historyAt(at + 1, Math.min(length + 1, 2)), 1);
      // The reader may leave a word out.
      if (length === 2 && labels[at + 1]) follow(from, at + 1, historyAt(at + 2, label === UNKNOWN ? 1 : 2), 0);
    }
    known = label === UNKNOWN ? 0 : Math.min(known + 1, 2);
  });

  const arcs: AcceptorArc[] = [];
  const finals = new Map<number, number>();
  for (const { state: from, total, followers } of histories.values()) {
    for (const [word, { count, to }] of followers) {
      const cost = count === 0 ? COSTS.skipping : COSTS.word + Math.min(Math.log(total / count), MAX_SURPRISE);
      arcs.push({ from, to, word, cost });
    }
    if (from === MODEL_STATE) continue;
    arcs.push({ from, to: MODEL_STATE, word: 0, cost: beforeUnknown.has(from) ? 0 : COSTS.leaving });
    finals.set(from, 0);
  }
  return { start: MODEL_STATE, arcs, finals };
}
