import { expect } from "vitest";
import { Random } from "../../src/base/random.js";
import { floatsOf } from "../../src/speech/fst/fst.js";
import { Decoder } from "../../src/speech/search/decoder.js";
import { parseFst } from "./graphs.js";
import { pathsOf, prefixed } from "./search.js";

export const PDFS = 6;
/** Transition id n has column n − 1. */
const PDF = Int32Array.from({ length: PDFS + 1 }, (_, id) => Math.max(id - 1, 0));
export const UNPRUNED = { beam: Infinity, maxActive: 2 ** 31 - 1, minActive: 0, latticeBeam: Infinity };
export const PRUNED = { beam: 8, maxActive: 60, minActive: 10, latticeBeam: 3 };

export const staticGraph = (text) => ({ kind: "static", hclg: parseFst(text) });
export const decoderOf = (graph, options = {}, memory = {}) =>
  new Decoder(graph, PDF, { ...UNPRUNED, ...options }, memory);
export const zeros = (frames) => new Float32Array(frames * PDFS);
export const wordsOf = (search) => pathsOf(search.lattice()).map(({ words }) => words.join(" "));
export const outcome = (search) => [search.frames, search.bestPath(), search.finalRelativeCost(), search.lattice()];

function arcsOf({ firstArc, arcs }, state) {
  return Array.from({ length: firstArc[state + 1] - firstArc[state] }, (_, i) => {
    const at = 4 * (firstArc[state] + i);
    return { input: arcs[at], output: arcs[at + 1], weight: floatsOf(arcs)[at + 2], next: arcs[at + 3] };
  });
}

/** Epsilons lead only to later states, and may have negative weights or a twin. */
export function randomStatic(seed, states) {
  const random = new Random(seed);
  const lines = [];
  for (let state = 0; state < states; state++) {
    const arc = (next, input, least) =>
      `${state} ${next} ${input} ${random.integer(3)} ${least + 3 * random.uniform()}`;
    for (let i = 0; i < 2; i++) lines.push(arc(random.integer(states), 1 + random.integer(PDFS), 0));
    for (let i = 0; i < 2 && state + 1 < states; i++) {
      if (random.integer(3) > 0) lines.push(arc(state + 1 + random.integer(states - state - 1), 0, -1.5));
      if (random.integer(12) === 0) lines.push(lines.at(-1));
    }
    if (state % 2 === 0) lines.push(`${state} ${random.uniform()}`);
  }
  return staticGraph(lines.join("\n"));
}

/** A tree of random pronunciations, which outputs a word at its end, and a bigram that backs off to state 0. */
export function randomComposed(seed, words, offset = 0) {
  const random = new Random(seed);
  const nodes = new Map([["", 0]]);
  const reached = [new Set([words + 1])];
  const hcl = [];
  for (let word = 1; word <= words; word++) {
    let [prefix, from] = ["", 0];
    for (let left = 1 + random.integer(2); left > 0; left--) {
      const id = 1 + random.integer(PDFS);
      prefix += id;
      if (!nodes.has(prefix)) {
        const next = reached.push(new Set()) - 1;
        nodes.set(prefix, next);
        hcl.push(`${from} ${next} ${id} 0 ${random.uniform()}`, `${next} ${next} ${id} 0 ${random.uniform()}`);
      }
      from = nodes.get(prefix);
      reached[from].add(word);
    }
    reached[0].add(word);
    hcl.push(`${from} 0 ${random.integer(PDFS + 1)} ${word} ${random.uniform()}`);
  }
  const grammar = [];
  for (const state of [1, 0, 2, 3]) {
    const cost = () => offset + 4 * random.uniform();
    if (state > 0) grammar.push(`${state} 0 0 0 ${random.uniform()}`);
    for (let word = 1; word <= words; word++) {
      const count = state === 0 ? 1 : [0, 0, 0, 1, 2][random.integer(5)];
      for (let i = 0; i < count; i++) grammar.push(`${state} ${random.integer(4)} ${word} ${100 + word} ${cost()}`);
    }
    if (state % 2 === 0) grammar.push(`${state} ${random.uniform()}`);
  }
  const bounds = reached.map((labels) =>
    [...labels]
      .sort((a, b) => a - b)
      .flatMap((label) => [labels.has(label - 1) ? [] : label, labels.has(label + 1) ? [] : label + 1].flat()),
  );
  const firstInterval = Int32Array.from([...bounds, []], (_, state) => bounds.slice(0, state).flat().length / 2);
  return {
    kind: "composed",
    hcl: parseFst([...hcl, "0 0.25"].join("\n")),
    lookahead: { firstInterval, intervals: Int32Array.from(bounds.flat()), finalLabel: words + 1 },
    grammar: parseFst(grammar.join("\n")),
  };
}

/** Every path that takes all the scores, found by trying every arc. A grammar backs off just before a word or the end. */
export function allPaths(graph, scores) {
  const { hclg, hcl = hclg, grammar } = graph;
  const backedOff = (history, action) => [
    ...action(history),
    ...arcsOf(grammar, history).flatMap((arc) =>
      arc.input ? [] : prefixed(0, 0, arc.weight, backedOff(arc.next, action)),
    ),
  ];
  const ending = (cost) => (cost < Infinity ? [{ transitionIds: [], words: [], cost }] : []);
  const from = (state, history, at) => {
    const final = hcl.finals[state];
    const ends = () => (grammar ? backedOff(history, (last) => ending(final + grammar.finals[last])) : ending(final));
    const onward = arcsOf(hcl, state).flatMap(({ input, output, weight, next }) => {
      if (input && at === scores.length) return [];
      const [cost, after] = input ? [weight - scores[at + PDF[input]], at + PDFS] : [weight, at];
      if (!grammar || !output) return prefixed(input, output, cost, from(next, history, after));
      return backedOff(history, (before) =>
        arcsOf(grammar, before)
          .filter((match) => match.input === output)
          .flatMap((match) => prefixed(input, match.output, cost + match.weight, from(next, match.next, after))),
      );
    });
    return at === scores.length ? [...ends(), ...onward] : onward;
  };
  return from(hcl.start, grammar?.start, 0).sort((a, b) => a.cost - b.cost);
}

export function expectSamePaths(actual, expected, tolerance) {
  const name = ({ transitionIds, words }) => `${transitionIds} ${words}`;
  const [ours, theirs] = [actual, expected].map((paths) => paths.toSorted((a, b) => name(a).localeCompare(name(b))));
  expect(ours.map(name).join("\n")).toBe(theirs.map(name).join("\n"));
  expect(ours.reduce((most, { cost }, i) => Math.max(most, Math.abs(cost - theirs[i].cost)), 0)).toBeLessThan(
    tolerance,
  );
}
