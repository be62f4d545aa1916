import { isDeepStrictEqual } from "node:util";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Heap } from "../../src/backend/wasm/heap.js";
import { ArgumentError, DisposedError, NetworkError, OutOfMemoryError, ShapeError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { floatsOf } from "../../src/speech/fst/fst.js";
import { openModelFolder } from "../../src/speech/model/open.js";
import { readModelFolder } from "../../src/speech/model/parts.js";
import { Decoder } from "../../src/speech/search/decoder.js";
import { isEndpoint } from "../../src/speech/search/endpoint.js";
import { graphFixture, parseFst, tinyModel } from "../support/graphs.js";
import { pathsOf, prefixed, randomScores, searched } from "../support/search.js";

afterEach(() => vi.restoreAllMocks());

const PDFS = 6;
/** Transition id n has column n − 1. */
const PDF = Int32Array.from({ length: PDFS + 1 }, (_, id) => Math.max(id - 1, 0));
const UNPRUNED = { beam: Infinity, maxActive: 2 ** 31 - 1, minActive: 0, latticeBeam: Infinity };
const PRUNED = { beam: 8, maxActive: 60, minActive: 10, latticeBeam: 3 };

const staticGraph = (text) => ({ kind: "static", hclg: parseFst(text) });
const decoderOf = (graph, options = {}, memory = {}) => new Decoder(graph, PDF, { ...UNPRUNED, ...options }, memory);
const zeros = (frames) => new Float32Array(frames * PDFS);
const wordsOf = (search) => pathsOf(search.lattice()).map(({ words }) => words.join(" "));
const outcome = (search) => [search.frames, search.bestPath(), search.finalRelativeCost(), search.lattice()];

function arcsOf({ firstArc, arcs }, state) {
  return Array.from({ length: firstArc[state + 1] - firstArc[state] }, (_, i) => {
    const at = 4 * (firstArc[state] + i);
    return { input: arcs[at], output: arcs[at + 1], weight: floatsOf(arcs)[at + 2], next: arcs[at + 3] };
  });
}

/** Epsilons lead only to later states, and may have negative weights or a twin. */
function randomStatic(seed, states) {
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
function randomComposed(seed, words, offset = 0) {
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
function allPaths(graph, scores) {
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

function expectSamePaths(actual, expected, tolerance) {
  const name = ({ transitionIds, words }) => `${transitionIds} ${words}`;
  const [ours, theirs] = [actual, expected].map((paths) => paths.toSorted((a, b) => name(a).localeCompare(name(b))));
  expect(ours.map(name).join("\n")).toBe(theirs.map(name).join("\n"));
  expect(ours.reduce((most, { cost }, i) => Math.max(most, Math.abs(cost - theirs[i].cost)), 0)).toBeLessThan(
    tolerance,
  );
}

describe("against trying every path", () => {
  const seeds = (count) => Array.from({ length: count }, (_, seed) => seed);

  test("a static graph's lattice has each path once, and its beam keeps all those near the best", () => {
    for (const seed of seeds(30)) {
      const [graph, scores] = [randomStatic(seed, 5), randomScores(seed, 2, PDFS)];
      const all = allPaths(graph, scores);
      if (all.length === 0) continue;
      expectSamePaths(pathsOf(searched(decoderOf(graph), scores).lattice()), all, 1e-4);
      const near = (paths) => paths.filter(({ cost }) => cost < all[0].cost + 2);
      const pruned = pathsOf(searched(decoderOf(graph, { latticeBeam: 2 }), scores).lattice());
      expectSamePaths(near(pruned), near(all), 1e-4);
    }
  });

  test("the best path ignores final costs, and the final relative cost is what they add", () => {
    for (const seed of seeds(15)) {
      const [graph, scores] = [randomStatic(seed, 5), randomScores(seed, 2, PDFS)];
      const [best] = allPaths({ hclg: { ...graph.hclg, finals: graph.hclg.finals.map(() => 0) } }, scores);
      const search = searched(decoderOf(graph), scores);
      const { transitionIds, words } = search.bestPath();
      expect([[...transitionIds], [...words]]).toEqual([best.transitionIds, best.words]);
      expect(search.finalRelativeCost()).toBeCloseTo((allPaths(graph, scores)[0]?.cost ?? Infinity) - best.cost, 4);
    }
  });

  // Each arc may be off by half of the 1/1024 to which lookaheads are rounded. The offsets overflow a float32's exp.
  test.each([
    [5, 3, 0],
    [40, 2, 0],
    [8, 2, 200],
    [8, 2, -200],
  ])("a composition of %i words has each path of %i frames once, with word costs from %i", (words, frames, offset) => {
    for (const seed of seeds(5)) {
      const [graph, scores] = [randomComposed(seed, words, offset), randomScores(seed, frames, PDFS)];
      expectSamePaths(pathsOf(searched(decoderOf(graph), scores).lattice()), allPaths(graph, scores), 0.003);
    }
  });
});

describe("a search's own grammar", () => {
  /** Epsilons lead only to later states. */
  function randomAcceptor(seed, words) {
    const random = new Random(seed);
    const arc = (from, to, word) => ({ from, to, word, cost: 3 * random.uniform() });
    const arcs = [1, 2, 3].flatMap((from) => [
      ...(from < 3 ? [arc(from, from + 1, 0)] : []),
      ...words.flatMap((word) => (random.integer(3) ? arc(from, 1 + random.integer(3), word) : [])),
    ]);
    return { start: 1, arcs, finals: new Map([[3, 0.5]]) };
  }
  const asFst = ({ arcs }, inputOf) =>
    parseFst(
      [...arcs.map((it) => `${it.from} ${it.to} ${it.word && inputOf(it.word)} ${it.word} ${it.cost}`), "3 0.5"].join(
        "\n",
      ),
    );
  const pathsWith = (decoder, acceptor, scores) => {
    const search = decoder.search();
    search.use(decoder.grammar(acceptor));
    search.advance(scores);
    return pathsOf(search.lattice());
  };
  /** The cheapest of the paths that have the same frames and words. */
  const distinct = (paths) => [
    ...new Map(paths.toReversed().map((it) => [`${it.transitionIds} ${it.words}`, it])).values(),
  ];
  const WORDS = [101, 102, 103, 104, 105];

  test("takes the place of a composed graph's", () => {
    for (let seed = 0; seed < 5; seed++) {
      const [graph, scores, acceptor] = [
        randomComposed(seed, 5),
        randomScores(seed, 3, PDFS),
        randomAcceptor(seed, WORDS),
      ];
      const expected = allPaths({ ...graph, grammar: asFst(acceptor, (word) => word - 100) }, scores);
      expectSamePaths(pathsWith(decoderOf(graph), acceptor, scores), expected, 0.003);
    }
  });

  test("replaces what words cost in a static graph", () => {
    const hclg = (costs) => parseFst(`0 1 1 0 ${costs[0]}; 1 1 2 0 1; 1 0 3 1 ${costs[1]}; 1 0 0 2 ${costs[2]}; 0`);
    for (let seed = 0; seed < 5; seed++) {
      const [scores, acceptor] = [randomScores(seed, 4, PDFS), randomAcceptor(seed, [1, 2])];
      const expected = allPaths({ hcl: hclg([0, 0, 0]), grammar: asFst(acceptor, (word) => word) }, scores);
      const paths = pathsWith(decoderOf({ kind: "static", hclg: hclg([5, 1, 3]) }), acceptor, scores);
      expectSamePaths(distinct(paths), distinct(expected), 1e-4);
    }
  });

  test("keeps a word that a static graph would prune before its label", () => {
    const decoder = decoderOf(staticGraph("0 1 1 0 0; 0 2 1 0 9; 1 3 1 1 0; 2 3 1 2 0; 3"), { beam: 5 });
    const arcs = [{ from: 0, to: 0, word: 2, cost: -1 }];
    expect(wordsOf(searched(decoder, zeros(2)))).toEqual(["1"]);
    expect(pathsWith(decoder, { start: 0, arcs, finals: new Map() }, zeros(2))[0]).toMatchObject({
      words: [2],
      cost: -1,
    });
  });

  test.each([undefined, 1])("disturbs no other search, with cacheBytes of %s, and is freed", (cacheBytes) => {
    const [graph, scores] = [randomComposed(1, 5), randomScores(1, 8, PDFS)];
    const start = (decoder, seed) => {
      const search = decoder.search();
      search.use(seed ? decoder.grammar(randomAcceptor(seed, WORDS)) : undefined);
      return search;
    };
    const decoder = decoderOf(graph, PRUNED, { cacheBytes });
    const searches = [0, 1, 2].map((seed) => start(decoder, seed));
    for (let at = 0; at < scores.length; at += PDFS)
      for (const it of searches) it.advance(scores.subarray(at, at + PDFS));
    searches.forEach((search, seed) => {
      const alone = start(decoderOf(graph, PRUNED), seed);
      alone.advance(scores);
      expect(outcome(search)).toEqual(outcome(alone));
      expect(() => search.use(undefined)).toThrow(/between utterances/);
    });
    const [allocate, free] = [vi.spyOn(Heap.prototype, "allocate"), vi.spyOn(Heap.prototype, "free")];
    const search = start(decoder, 1);
    search.use(decoder.grammar(randomAcceptor(2, WORDS)));
    search.dispose();
    expect([allocate.mock.calls.length, free.mock.calls.length]).toEqual([3, 3]);
  });

  test("may have no cycle of epsilons, and no word that the graph lacks", () => {
    const decoder = decoderOf(randomComposed(1, 5));
    const loop = (word) => () =>
      decoder.grammar({ start: 1, arcs: [{ from: 1, to: 1, word, cost: 1 }], finals: new Map() });
    expect(loop(0)).toThrow(/cycle/);
    expect(loop(7)).toThrow(/number 7/);
  });
});

describe("pruning", () => {
  /** Word n costs n − 1 more than word 1 after the first frame, and all cost the same after the second. */
  const fan = staticGraph([5, 4, 3, 2, 1].map((n) => `0 ${n} 1 ${n} ${n}; ${n} 6 1 0 ${-n}; 6`).join(";"));
  const survivors = (options) => wordsOf(searched(decoderOf(fan, options), zeros(2))).sort();

  test("keeps what is within the beam", () => expect(survivors({ beam: 2.5 })).toEqual(["1", "2", "3"]));

  test("keeps one more than maxActive, as Kaldi does", () => expect(survivors({ maxActive: 1 })).toEqual(["1", "2"]));

  test("widens the beam for minActive", () => {
    expect(survivors({ beam: 0.5, minActive: 3 })).toEqual(["1", "2", "3", "4"]);
  });

  test("narrows the next frame's beam to what maxActive left, and half a unit", () => {
    const graph = staticGraph("0 1 1 0 0; 0 2 1 0 1; 0 3 1 0 2; 1 4 1 1 0; 1 4 1 2 1.4; 1 4 1 3 1.6; 4");
    expect(wordsOf(searched(decoderOf(graph, { maxActive: 1 }), zeros(2)))).toEqual(["1", "2"]);
  });

  test("drops what is past the lattice beam, final costs included", () => {
    const graph = staticGraph("0 1 1 1 0; 0 1 1 2 1; 0 1 1 3 3; 0 2 1 4 0; 1; 2 3");
    expect(wordsOf(searched(decoderOf(graph, { latticeBeam: 2 }), zeros(1)))).toEqual(["1", "2"]);
  });

  test("sees the summed cost of the words ahead, and a word as soon as it is the only one", () => {
    const graph = {
      kind: "composed",
      hcl: parseFst("0 1 1 0; 0 2 2 0; 1 0 3 1; 1 0 4 2; 2 0 3 3; 0"),
      lookahead: {
        firstInterval: Int32Array.of(0, 1, 2, 3),
        intervals: Int32Array.of(1, 5, 1, 3, 3, 4),
        finalLabel: 4,
      },
      grammar: parseFst("0 0 1 11 2; 0 0 2 12 2; 0 0 3 13 1.5; 0"),
    };
    const firstWords = (bonus) => [
      ...searched(decoderOf(graph), Float32Array.of(0, bonus, 0, 0, 0, 0)).bestPath().words,
    ];
    const lead = 1.5 - (2 - Math.LN2);
    expect([firstWords(lead - 0.01), firstWords(lead + 0.01)]).toEqual([[], [13]]);
  });
});

describe.each([
  ["static", randomStatic(1, 300)],
  ["composed", randomComposed(1, 60)],
])("on a %s graph, the same scores give the same bits", (_, graph) => {
  const scores = randomScores(1, 70, PDFS, 2);
  const expected = outcome(searched(decoderOf(graph, PRUNED), scores));

  test("however they are sliced, whatever is cached, and whatever other searches do", () => {
    const decoder = decoderOf(graph, PRUNED, { cacheBytes: 0 });
    const [search, other] = [searched(decoder, zeros(5)), decoder.search()];
    search.reset();
    for (let at = 0, rows = 0; at < scores.length; at += PDFS * rows++) {
      search.advance(scores.subarray(at, at + PDFS * rows));
      other.advance(randomScores(at, 3, PDFS));
      outcome(search);
    }
    expect(expected[3].next.length).toBeGreaterThan(70);
    expect(outcome(search)).toEqual(expected);
  });

  test("in memory above 2 GiB", () => {
    const { allocate } = Heap.prototype;
    const spy = vi.spyOn(Heap.prototype, "allocate").mockImplementationOnce(function (bytes) {
      allocate.call(this, 2 ** 31);
      return allocate.call(this, bytes);
    });
    expect(outcome(searched(decoderOf(graph, PRUNED), scores))).toEqual(expected);
    expect(spy.mock.results.at(-1).value.address).toBeGreaterThan(2 ** 31);
  });

  test("whichever allocation fails on the way", () => {
    const { allocate } = Heap.prototype;
    let left = Infinity;
    vi.spyOn(Heap.prototype, "allocate").mockImplementation(function (bytes) {
      return allocate.call(this, left-- === 0 ? 2 ** 33 : bytes);
    });
    for (let failing = 0, failed = true; failed; failing++) {
      left = Infinity;
      const search = decoderOf(graph, PRUNED).search();
      const finish = () => {
        search.advance(scores.subarray(search.frames * PDFS));
        return outcome(search);
      };
      left = failing;
      try {
        finish();
        failed = false;
        expect(failing).toBeGreaterThan(20);
      } catch (error) {
        expect(error).toBeInstanceOf(OutOfMemoryError);
        expect(isDeepStrictEqual(finish(), expected)).toBe(true);
      }
    }
  });
});

describe("memory", () => {
  const graph = randomComposed(2, 60);

  test("is flat over many utterances and searches", () => {
    const decoder = decoderOf(graph, PRUNED, { cacheBytes: 2 ** 18, maxBytes: 2 ** 21 });
    const reused = decoder.search();
    for (let seed = 0; seed < 100; seed++) {
      const scores = randomScores(seed, 50, PDFS, 2);
      searched(decoder, scores).dispose();
      reused.reset();
      reused.advance(scores);
    }
    expect(reused.bestPath().transitionIds).toHaveLength(50);
  });

  test("that a search runs out of leaves the decoder usable", () => {
    const decoder = decoderOf(graph, {}, { maxBytes: 2 ** 23 });
    const scores = randomScores(0, 5, PDFS);
    const before = outcome(searched(decoder, scores));
    const greedy = decoder.search();
    expect(() => greedy.advance(zeros(10_000))).toThrow(OutOfMemoryError);
    greedy.dispose();
    expect(outcome(searched(decoder, scores))).toEqual(before);
  });

  test("too small for the graph is refused", () => {
    for (const expected of [OutOfMemoryError, /not enough memory for the speech model's graph/]) {
      expect(() => decoderOf(graph, {}, { maxBytes: 1000 })).toThrow(expected);
    }
  });
});

describe("odd input", () => {
  const line = staticGraph("0 1 1 7; 1 2 2 8; 2");
  const expectNothing = (search) => {
    expect(search.bestPath()).toEqual({ transitionIds: new Int32Array(), words: new Int32Array() });
    expect(search.finalRelativeCost()).toBe(Infinity);
    expect(search.lattice().finals).toHaveLength(0);
  };

  test("no frames give nothing", () => expectNothing(searched(decoderOf(line), zeros(0))));

  test("where no path can end, all do", () => {
    const search = searched(decoderOf(line), zeros(1));
    expect([search.finalRelativeCost(), wordsOf(search)]).toEqual([Infinity, ["7"]]);
  });

  test.each([
    ["a dead end", zeros(3)],
    ["scores that rule everything out", zeros(3).fill(-Infinity)],
  ])("after %s there is nothing until a reset", (_, scores) => {
    const search = searched(decoderOf(line), scores);
    search.advance(zeros(2));
    expect(search.frames).toBe(5);
    expectNothing(search);
    search.reset();
    search.advance(zeros(2));
    expect(wordsOf(search)).toEqual(["7 8"]);
  });

  test("bad scores are refused before any is taken", () => {
    const search = decoderOf(line).search();
    for (const score of [NaN, Infinity]) expect(() => search.advance(zeros(40).fill(score, -1))).toThrow(NetworkError);
    expect(() => search.advance(new Float32Array(PDFS + 1))).toThrow(ShapeError);
    expect(search.frames).toBe(0);
  });

  test("scores too large to add up give a whole path or none", () => {
    for (const graph of [randomStatic(3, 50), randomComposed(3, 20)]) {
      for (const deviation of [1e6, 1e20, 7e37]) {
        const search = searched(decoderOf(graph, PRUNED), randomScores(3, 10, PDFS, deviation));
        expect([0, 10]).toContain(search.bestPath().transitionIds.length);
        expect(search.lattice().finals.some(Number.isNaN)).toBe(false);
      }
    }
  });

  test.each([{ beam: 0 }, { latticeBeam: NaN }, { maxActive: 0 }, { maxActive: 5, minActive: 6 }])(
    "%o is refused",
    (options) => expect(() => decoderOf(line, options)).toThrow(ArgumentError),
  );

  test("what is disposed can only be disposed again", () => {
    const decoder = decoderOf(line);
    const [first, second] = [decoder.search(), decoder.search()];
    first.dispose();
    first.dispose();
    expect(() => first.bestPath()).toThrow(DisposedError);
    decoder.dispose();
    expect(() => second.advance(zeros(1))).toThrow(DisposedError);
    expect(() => decoder.search()).toThrow(DisposedError);
    second.dispose();
  });
});

describe("an endpoint", () => {
  const always = {
    mustContainNonsilence: false,
    minTrailingSilence: 0,
    maxRelativeCost: Infinity,
    minUtteranceLength: 0,
  };
  const ends = (rules, frames, trailingSilenceFrames, finalRelativeCost = Infinity) =>
    isEndpoint(
      rules.map((rule) => ({ ...always, ...rule })),
      { frames, trailingSilenceFrames, finalRelativeCost },
      0.03,
    );

  test.each([
    [{ mustContainNonsilence: true }, [9, 9], [9, 8]],
    [{ minTrailingSilence: 0.75 }, [40, 24], [40, 25]],
    [{ maxRelativeCost: 2 }, [9, 0, 2.1], [9, 0, 2]],
    [{ minUtteranceLength: 20 }, [666, 0], [667, 0]],
    [{}, [0, 0], [1, 0]],
  ])("by %o is not at %j, but at %j", (rule, before, after) => {
    expect([ends([rule], ...before), ends([rule], ...after)]).toEqual([false, true]);
  });

  test("needs all of one rule's conditions", () => {
    const [silence, length] = [{ minTrailingSilence: 1 }, { minUtteranceLength: 1 }];
    expect([ends([{ ...silence, ...length }], 40, 0), ends([silence, length], 40, 0)]).toEqual([false, true]);
  });
});

test.each([0, 1])(
  "an n-gram tree gives the lattices that its arcs give, with room for %i of them all",
  async (ngramShare) => {
    const { graph, transitions } = readModelFolder(await openModelFolder(tinyModel()));
    const [tree, arcs] = [graph.grammar, parseFst(graphFixture("Gr.txt"))].map(
      (grammar) => new Decoder({ ...graph, grammar }, transitions.pdf, UNPRUNED, { ngramShare }),
    );
    for (const frames of [2, 5, 12]) {
      const scores = randomScores(frames, frames, tree.pdfs);
      const expected = outcome(searched(arcs, scores));
      expect(expected[3].words.some(Boolean)).toBe(true);
      expect(outcome(searched(tree, scores))).toEqual(expected);
    }
  },
);

test("equal acceptors share a grammar, and others do not", () => {
  const decoder = decoderOf(staticGraph("0 0 1 1; 0"));
  const grammarOf = (cost, final) =>
    decoder.grammar({ start: 1, arcs: [{ from: 1, to: 1, word: 1, cost }], finals: new Map([[1, final]]) });
  expect(grammarOf(1, 0)).toBe(grammarOf(1, 0));
  expect(new Set([grammarOf(1, 0), grammarOf(2, 0), grammarOf(1, 2)].map(({ serial }) => serial)).size).toBe(3);
});
