/** The grammars for phrases, for hints, and of Vosk. Each takes sentences as the numbers of their words. */

import { type AcceptorArc, MODEL_STATE, type WordAcceptor } from "../fst/word-acceptor.js";

type Sentences = readonly (readonly number[])[];

/**
 * test/outside/vocabulary.test.ts measures what these costs achieve. A static graph's costs include those of the
 * phones' transitions, so there a word is allowed more.
 */
const PHRASE_COSTS = { composed: { word: 4.5, leaving: 4 }, static: { word: 5, leaving: 2.5 } };
const HINT_COSTS = { composed: { first: 7, later: 1 }, static: { first: 9, later: 4 } };

/**
 * The phrases compete with the whole language model, which a path may enter after any word, at a cost. So other speech
 * comes out as other words, and is not forced into the nearest phrase.
 */
export function phraseGrammar(phrases: Sentences, isStatic: boolean): WordAcceptor {
  const costs = PHRASE_COSTS[isStatic ? "static" : "composed"];
  const start = 1;
  const { arcs, ends } = prefixTree(phrases, start, () => costs.word);
  for (const from of [start, ...arcs.map(({ to }) => to)]) {
    arcs.push({ from, to: MODEL_STATE, word: 0, cost: costs.leaving });
  }
  return { start, arcs, finals: new Map(ends.map((state) => [state, 0])) };
}

/** A hint is one more way through the language model, about as likely as a fairly common word. */
export function hintGrammar(hints: Sentences, isStatic: boolean): WordAcceptor {
  const costs = HINT_COSTS[isStatic ? "static" : "composed"];
  const costAt = (index: number) => (index === 0 ? costs.first : costs.later);
  const { arcs, ends } = prefixTree(
    hints.map((words) => words.slice(0, -1)),
    MODEL_STATE,
    costAt,
  );
  hints.forEach((words, i) => {
    arcs.push({ from: ends[i], to: MODEL_STATE, word: words[words.length - 1], cost: costAt(words.length - 1) });
  });
  return { start: MODEL_STATE, arcs, finals: new Map() };
}

/** New states are numbered after `root`. `ends` has the state that each sentence leads to. */
function prefixTree(sentences: Sentences, root: number, costAt: (index: number) => number) {
  const arcs: AcceptorArc[] = [];
  const children = new Map<string, number>();
  const ends = sentences.map((words) =>
    words.reduce((from, word, index) => {
      const key = `${from} ${word}`;
      const to = children.get(key) ?? root + arcs.push({ from, to: root + arcs.length + 1, word, cost: costAt(index) });
      children.set(key, to);
      return to;
    }, root),
  );
  return { arcs, ends };
}

/** The share of each history's probability that Vosk keeps for backing off. */
const DISCOUNT = 0.5;

/** Vosk's bigram. It starts in the unigram state, so a phrase's first word is no likelier there than elsewhere. */
export function bigramGrammar(sentences: Sentences): WordAcceptor {
  const NONE = 0;
  /** For each history, how often each word followed. `NONE` is both the empty history and the end of a sentence. */
  const counts = new Map<number, Map<number, number>>([[NONE, new Map()]]);
  for (const words of sentences) {
    [...words, NONE].forEach((word, i) => {
      for (const history of i === 0 ? [NONE] : [NONE, words[i - 1]]) {
        const followers = counts.get(history) ?? new Map<number, number>();
        counts.set(history, followers.set(word, (followers.get(word) ?? 0) + 1));
      }
    });
  }
  const states = new Map([...counts.keys()].map((history, i) => [history, i + 1]));
  const stateOf = (history: number) => states.get(history) as number;
  const arcs: AcceptorArc[] = [];
  const finals = new Map<number, number>();
  for (const [history, followers] of counts) {
    const from = stateOf(history);
    const total = [...followers.values()].reduce((a, b) => a + b, 0);
    for (const [word, count] of followers) {
      const cost = -Math.log(((1 - DISCOUNT) * count) / total);
      if (word === NONE) finals.set(from, cost);
      else arcs.push({ from, to: stateOf(word), word, cost });
    }
    if (history !== NONE) arcs.push({ from, to: stateOf(NONE), word: 0, cost: -Math.log(DISCOUNT) });
  }
  return { start: stateOf(NONE), arcs, finals };
}
