import { isDeepStrictEqual } from "node:util";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Heap } from "../../src/backend/wasm/heap.js";
import { ArgumentError, DisposedError, NetworkError, OutOfMemoryError, ShapeError } from "../../src/base/errors.js";
import { openModelFolder } from "../../src/speech/model/open.js";
import { readModelFolder } from "../../src/speech/model/parts.js";
import { Decoder } from "../../src/speech/search/decoder.js";
import { graphFixture, parseFst, tinyModel } from "../support/graphs.js";
import {
  allPaths,
  decoderOf,
  expectSamePaths,
  outcome,
  PDFS,
  PRUNED,
  randomComposed,
  randomStatic,
  staticGraph,
  UNPRUNED,
  wordsOf,
  zeros,
} from "../support/random-graphs.js";
import { pathsOf, randomScores, searched } from "../support/search.js";

afterEach(() => vi.restoreAllMocks());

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
