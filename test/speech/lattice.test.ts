import { describe, expect, it } from "vitest";
import { FormatError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { decodeLattice } from "../../src/speech/lattice/decode.js";
import { determinize } from "../../src/speech/lattice/determinize.js";
import { pathCosts } from "../../src/speech/lattice/path-costs.js";
import { readWordBoundaries } from "../../src/speech/lattice/word-boundaries.js";
import { TEXT_VARIANTS } from "../support/files.js";
import { parseLattice } from "../support/lattices.js";
import { testMutations } from "../support/mutate.js";

const BOUNDARIES = "1 nonword\n2 begin\n3 internal\n4 end\n5 singleton\n";
const wordBoundaries = readWordBoundaries(BOUNDARIES);

/** Phone p has one state: transition 2p - 1 passes through it, and 2p is its self-loop. */
const ids = Array.from({ length: 11 }, (_, id) => id);
const transitions = {
  phone: Int32Array.from(ids, (id) => (id + 1) >> 1),
  isSelfLoop: Uint8Array.from(ids, (id) => 1 - (id % 2)),
  isFinal: Uint8Array.from(ids, (id) => id % 2),
};

/**
 * A lattice of separate paths, each a text and its [graph, acoustic] costs. A text has a letter for each frame:
 * P(ause), B, I, E or S begins that phone, and "-" stays in it. A digit is a word's label, and takes no frame.
 */
function latticeOf(...paths) {
  return parseLattice(
    paths.flatMap(([text, costs = [0, 0]], path) => {
      let phone = 0;
      const arcs = Array.from(text, (letter: string, i) => {
        phone = "PBIES".indexOf(letter) + 1 || phone;
        const labels = /\d/.test(letter) ? `0 ${letter}` : `${2 * phone - (letter === "-" ? 0 : 1)} 0`;
        return `${path}.${i} ${path}.${i + 1} ${labels}`;
      });
      return [`start ${path}.0 0 0 ${costs}`, ...arcs, `${path}.${text.length}`];
    }),
  );
}

const decode = (lattice, options = {}) =>
  decodeLattice(lattice, { transitions, wordBoundaries, latticeBeam: 6, graphScale: 1, ...options });

/** [word, start, end, confidence], rounded. */
const rows = (words) => words.map((word) => Object.values(word).map((value: number) => +value.toFixed(3)));

const likely = (probability) => [0, -Math.log(probability)];

function expectInOrder(words, frames) {
  const times = [0, ...words.flatMap(({ start, end }) => [start, end]), frames + 1e-9];
  expect(times).toEqual(times.toSorted((a, b) => a - b));
  expect(words.filter(({ confidence }) => !(confidence > 0 && confidence <= 1))).toEqual([]);
}

describe("word alignment", () => {
  it.each(["P-1B-IE--2S-PP-3BE", "123P-B-IE--S-PP-BE", "P-B-IE--S-PP-BE123", "P-B-I1E--S-P2P-B3E"])(
    "finds the same times wherever the labels are: %s",
    (text) => {
      expect(rows(decode(latticeOf([text])))).toEqual([
        [1, 2, 8, 1],
        [2, 8, 10, 1],
        [3, 13, 15, 1],
      ]);
    },
  );

  it.each([
    ["a word with its label", "1S-2BI", [1, 2], 4],
    ["a word with no label yet", "1S-BI", [1], 2],
    ["a label with no frames yet", "1S-2", [1], 2],
  ])("ends in %s", (_, text, words, end) => {
    const result = decode(latticeOf([text]));
    expect([result.map(({ word }) => word), result.at(-1).end]).toEqual([words, end]);
  });

  it.each([
    ["there are no word boundaries", undefined],
    ["they lack a phone", readWordBoundaries("1 nonword")],
    ...["nonword", "internal", "begin", "singleton"].map((position) => [
      `every phone is called ${position}`,
      new Map([1, 2, 3, 4, 5].map((phone) => [phone, position])),
    ]),
  ])("estimates times from labels and pauses if %s", (_, wordBoundaries) => {
    const lattice = latticeOf(["P--BIII1-EBII2E-P--S-P3-"]);
    expect(rows(decode(lattice, { wordBoundaries, silencePhones: [1] }))).toEqual([
      [1, 3, 9, 1],
      [2, 9, 14, 1],
      [3, 17, 19, 1],
    ]);
  });

  it("keeps words that outnumber their phones", () => {
    const words = decode(latticeOf(["P12345-S-"]), { silencePhones: [1] });
    expect(words.map(({ word }) => word)).toEqual([1, 2, 3, 4, 5]);
    expectInOrder(words, 4);
  });
});

describe("minimum Bayes risk", () => {
  it("takes the likeliest word in each place, even if no path has them all", () => {
    const lattice = latticeOf(["1S-2S-", likely(0.4)], ["1S-3S-", likely(0.25)], ["4S-3S-", likely(0.35)]);
    expect(rows(decode(lattice))).toEqual([
      [1, 0, 2, 0.65],
      [3, 2, 4, 0.6],
    ]);
  });

  it("adds a word that most paths have, and drops one that most lack", () => {
    const lattice = latticeOf(["1S2S3S5SP", likely(0.4)], ["P2S3S5S4S", likely(0.35)], ["P2S6S5S4S", likely(0.25)]);
    expect(rows(decode(lattice))).toEqual([
      [2, 1, 2, 1],
      [3, 2, 3, 0.75],
      [5, 3, 4, 1],
      [4, 4, 5, 0.6],
    ]);
  });

  it("averages times over the paths", () => {
    const lattice = latticeOf(["1S-2S---", likely(0.75)], ["1S---3S-", likely(0.25)]);
    expect(rows(decode(lattice))).toEqual([
      [1, 0, 2.308, 1],
      [2, 2.308, 6, 0.75],
    ]);
  });

  it("counts a sentence once, by its best alignment", () => {
    const lattice = latticeOf(["1S-P", likely(0.3)], ["1S--", likely(0.29)], ["2S--", likely(0.1)]);
    expect(rows(decode(lattice))).toEqual([[1, 0, 2, 0.75]]);
  });

  it("scales graph costs, after pruning", () => {
    const lattice = latticeOf(["1S"], ["2S", [2 * Math.log(3), 0]]);
    expect(rows(decode(lattice, { graphScale: 0.5 }))).toEqual([[1, 0, 1, 0.75]]);
    expect(rows(decode(lattice, { graphScale: 0.5, latticeBeam: 2 }))).toEqual([[1, 0, 1, 1]]);
  });
});

/** Each frame has `width` states, with arcs to all those of the next. `arc` gives their labels and costs. */
function trellis(frames, width, arc) {
  const lines = [];
  for (let frame = 0; frame < frames; frame++) {
    for (let from = 0; from < (frame ? width : 1); from++) {
      for (let to = 0; to < width; to++) lines.push(`${frame}.${from} ${frame + 1}.${to} ${arc(frame, from, to)}`);
    }
  }
  return parseLattice([...lines, ...Array.from({ length: width }, (_, state) => `${frames}.${state}`)]);
}

function pathsOf(arcsOf, state = 0) {
  return arcsOf(state).flatMap(({ word, ids, cost, next }) =>
    (next === undefined ? [{ words: "", ids: [], cost: 0 }] : pathsOf(arcsOf, next)).map((rest) => ({
      words: `${word || ""}${rest.words}`,
      ids: [...ids, ...rest.ids],
      cost: cost + rest.cost,
    })),
  );
}

it.each([1, 1000])("determinising at a beam of %d keeps the best path of each sentence within it, once", (beam) => {
  for (let seed = 0; seed < 10; seed++) {
    const random = new Random(seed);
    const label = () => Math.max(0, Math.floor(4 * random.uniform()) - 1);
    const lattice = trellis(5, 3, () => `${1 + label()} ${label()} ${random.uniform()},${random.uniform()}`);
    const { firstArc, finals, next, words, transitionIds, graphCosts, acousticCosts } = lattice;
    const all = pathsOf((state) => {
      if (finals[state] === 0) return [{ ids: [], cost: 0 }];
      const arcs = [0, 1, 2].map((i) => firstArc[state] + i);
      return arcs.map((i) => ({
        word: words[i],
        ids: [transitionIds[i]],
        cost: graphCosts[i] + acousticCosts[i],
        next: next[i],
      }));
    }).sort((a, b) => b.cost - a.cost);
    const result = determinize(lattice, pathCosts(lattice), beam, { work: Infinity });
    const kept = pathsOf((state) =>
      state === result.length - 1
        ? [{ ids: [], cost: 0 }]
        : result[state].map((arc) => ({ ...arc, ids: arc.transitionIds, cost: arc.graphCost + arc.acousticCost })),
    );
    const bySentence = (paths) => new Map(paths.map((path) => [path.words, path]));
    const found = bySentence(kept);
    expect(found.size).toBe(kept.length);
    for (const best of bySentence(all).values()) {
      if (best.cost > all.at(-1).cost + beam) continue;
      expect(found.get(best.words)).toEqual({ ...best, cost: expect.closeTo(best.cost, 2) });
    }
  }
});

describe("any lattice gives a result", () => {
  it.each([
    ["no states", parseLattice([])],
    ["no frames", parseLattice(["0"])],
    ["no final state", parseLattice(["0 1 9 1"])],
    ["costs that are not numbers", latticeOf(["1S", [0, NaN]])],
    ["only silence", latticeOf(["P--P-"])],
  ])("one with %s gives no words", (_, lattice) => {
    expect([decode(lattice), decode(lattice, { wordBoundaries: undefined })]).toEqual([[], []]);
  });

  it("a dense one is pruned harder", () => {
    const random = new Random(1);
    const lattice = trellis(40, 6, () => `9 ${1 + Math.floor(3 * random.uniform())} 0,${4 * random.uniform()}`);
    expect(determinize(lattice, pathCosts(lattice), 8, { work: 200_000 })).toBeUndefined();
    const words = decode(lattice, { latticeBeam: 8 });
    expect(words.length).toBeGreaterThan(35);
    expect(words.some(({ confidence }) => confidence < 0.9)).toBe(true);
    expectInOrder(words, 40);
  });

  it("one whose paths all tie gives one of them", () => {
    // Labels with no word's beginning to pair them with pile up, differently on each of these paths.
    const lattice = trellis(30, 3, (_, _from, to) => `${to ? 5 : 9} ${1 + to}`);
    expect(rows(decode(lattice, { latticeBeam: Infinity }))).toEqual(
      Array.from({ length: 30 }, (_, i) => [1, i, i + 1, 1]),
    );
  });

  it("a long one keeps every word in its place", () => {
    const lattice = trellis(500, 2, (frame, _, to) => `9 ${1 + 2 * (frame % 7) + to} 0,${to * Math.log(3)}`);
    expect(rows(decode(lattice))).toEqual(Array.from({ length: 500 }, (_, i) => [1 + 2 * (i % 7), i, i + 1, 0.75]));
  });
});

describe("readWordBoundaries", () => {
  it.each(Object.entries(TEXT_VARIANTS))("reads a file with %s", (_, save) => {
    const positions = ["nonword", "begin", "internal", "end", "singleton"];
    expect([...readWordBoundaries(save(BOUNDARIES))]).toEqual(positions.map((position, i) => [i + 1, position]));
  });

  it.each(["SIL nonword", "0 begin", "2.5 begin", "2 middle", "2", "2 begin 3", "1 begin"])(
    "names the line of %j",
    (text) => {
      const read = () => readWordBoundaries(`1 nonword\n\n${text}\n`);
      expect(read).toThrow(FormatError);
      expect(read).toThrow(/line 3/);
    },
  );

  it("refuses an empty file", () => expect(() => readWordBoundaries("\n")).toThrow(/no phones/));

  testMutations("readWordBoundaries", [BOUNDARIES], readWordBoundaries);
});
