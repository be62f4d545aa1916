import { afterEach, describe, expect, test, vi } from "vitest";
import { Heap } from "../../src/backend/wasm/heap.js";
import { Random } from "../../src/base/random.js";
import { parseFst } from "../support/graphs.js";
import {
  allPaths,
  decoderOf,
  expectSamePaths,
  outcome,
  PDFS,
  PRUNED,
  randomComposed,
  staticGraph,
  wordsOf,
  zeros,
} from "../support/random-graphs.js";
import { pathsOf, randomScores, searched } from "../support/search.js";

afterEach(() => vi.restoreAllMocks());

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

test("equal acceptors share a grammar, and others do not", () => {
  const decoder = decoderOf(staticGraph("0 0 1 1; 0"));
  const grammarOf = (cost, final) =>
    decoder.grammar({ start: 1, arcs: [{ from: 1, to: 1, word: 1, cost }], finals: new Map([[1, final]]) });
  expect(grammarOf(1, 0)).toBe(grammarOf(1, 0));
  expect(new Set([grammarOf(1, 0), grammarOf(2, 0), grammarOf(1, 2)].map(({ serial }) => serial)).size).toBe(3);
});
