import fc from "fast-check";
import { expect, test } from "vitest";
import { FormatError, ShapeError, UnsupportedError } from "../../src/entries/index.js";
import { writeZip } from "../../src/io/bytes/zip.js";
import { nBest } from "../../src/speech/lattice/n-best.js";
import { chooseFiles, SPEECH_MODEL } from "../../src/speech/model/layout.js";
import { openModelFolder } from "../../src/speech/model/open.js";
import { readModelFolder } from "../../src/speech/model/parts.js";
import { ConstArpa } from "../../src/speech/rescoring/const-arpa.js";
import { GraphLm } from "../../src/speech/rescoring/graph-lm.js";
import { rescore } from "../../src/speech/rescoring/rescore.js";
import { compileFst, graphFixture, parseFst, tar, tinyModel } from "../support/graphs.js";
import { testMutations } from "../support/mutate.js";

const CARPA = graphFixture("G.carpa");
const [START, END] = [10, 11];
const NGRAMS = new Map(
  Array.from(`${graphFixture("G.arpa")}`.matchAll(/^(-\S+)\t([^\t\n]+)\t?(.*)$/gm), ([, logProb, words, backoff]) => [
    words,
    { cost: -Math.LN10 * logProb, backoff: -Math.LN10 * backoff },
  ]),
);

/** By the definition of an ARPA file. */
const ngramCost = (words) =>
  NGRAMS.get(words.join(" "))?.cost ??
  (NGRAMS.get(words.slice(0, -1).join(" "))?.backoff ?? 0) + ngramCost(words.slice(1));
const largeCost = (words) =>
  [...words, END].reduce((sum, _, i, all) => sum + ngramCost([START, ...all.slice(0, i + 1)]), 0);

/** After word 1, backing off is a cheaper way to word 2 than the bigram, but leads to a dearer end. */
const SMALL =
  "0 1 1 1 0.5; 0 2 4 0 0.25; 1 3 2 2 3; 1 2 4 0 0.5; 2 1 1 1 1; 2 2 2 2 1.5; 2 2 3 3 2; 3 2 4 0 0.1; 3 0.2; 2 2";
const SMALL_LINES = SMALL.split("; ").map((line) => line.split(" ").map(Number));
const smallCost = (words, state = 0) =>
  Math.min(
    ...SMALL_LINES.filter(([from]) => from === state).map(([, next, , word, cost]) => {
      if (word === undefined) return words.length === 0 ? next : Infinity;
      return word === 0 || word === words[0] ? cost + smallCost(words.slice(word && 1), next) : Infinity;
    }),
  );

const MODELS = { small: new GraphLm(parseFst(SMALL)), large: ConstArpa.read(CARPA) };

/** A row of slots, each with a cost for some of the words. */
const latticeOf = (slots) => [
  ...[[[0, 0]], ...slots, [[0, 1]]].map((slot, state) =>
    slot.map(([word, graphCost]) => ({ word, next: state + 1, graphCost, acousticCost: 1 })),
  ),
  [],
];
const sentencesOf = (slots) =>
  slots.reduce(
    (sentences, slot) =>
      sentences.flatMap(({ words, cost }) =>
        slot.map(([word, more]) => ({ words: [...words, word], cost: cost + more + 1 })),
      ),
    [{ words: [], cost: 3 }],
  );

test("the n best sentences after rescoring are those of a search through all", () => {
  const slot = fc.uniqueArray(fc.tuple(fc.integer({ min: 1, max: 3 }), fc.nat(4)), {
    minLength: 1,
    selector: ([word]) => word,
  });
  const property = fc.property(fc.array(slot, { maxLength: 4 }), fc.integer({ min: 1, max: 30 }), (slots, count) => {
    const all = sentencesOf(slots).map(({ words, cost }) => [`${words}`, cost - smallCost(words) + largeCost(words)]);
    const total = all.reduce((sum, [, cost]) => sum + Math.exp(-cost), 0);
    const best = all
      .map(([, cost]) => cost)
      .sort((a, b) => a - b)
      .slice(0, count);
    const found = nBest(rescore(MODELS, latticeOf(slots), { work: Infinity }), count);
    expect(found.map(({ cost }) => cost)).toEqual(best.map((cost) => expect.closeTo(cost, 3)));
    const unseen = new Map(all);
    for (const { arcs, cost, probability } of found) {
      const words = `${arcs.flatMap(({ word }) => word || [])}`;
      expect([unseen.get(words), Math.exp(-cost) / total]).toEqual(
        [cost, probability].map((it) => expect.closeTo(it, 3)),
      );
      unseen.delete(words);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a word that the language models lack keeps its cost, and work is bounded", () => {
  const lattice = latticeOf([[[1, 0]], [[7, 5]]]);
  const [{ cost }] = nBest(rescore(MODELS, lattice, { work: Infinity }), 1);
  expect(cost).toBeCloseTo(10 - smallCost([1]) + largeCost([1]), 4);
  expect(rescore(MODELS, lattice, { work: 20 })).toBeUndefined();
});

test.each([-1, -3, 1])("a link of %d, which only the overflow table could explain, is refused", (link) => {
  const bytes = Buffer.from(CARPA);
  const cells = bytes.indexOf("<LmStates> ") + "<LmStates> ".length + 9;
  const firstLink = cells + 4 * 4;
  expect(bytes.readInt32LE(firstLink) % 2).toBe(1);
  bytes.writeInt32LE(link, firstLink);
  expect(() => ConstArpa.read(bytes)).toThrow("a link leads nowhere");
});

const RESCORING = { "rescore/G.carpa": CARPA, "rescore/G.fst": compileFst("0 0 1 1; 0") };
const partsOf = async (source, options?) => readModelFolder(await openModelFolder(source, options));

test.each([
  ["a folder", (files) => files],
  ["a tar file", tar],
  ["a zip", (files) => writeZip(files, false)],
])("from %s, rescore/ is read unless it is declined, and rnnlm/ is reported", async (_, pack) => {
  const source = pack(tinyModel({ ...RESCORING, "rnnlm/final.raw": "anything" }));
  const { languageModels, warnings } = await partsOf(source);
  expect(languageModels.large.sentenceEnd).toBe(END);
  expect(warnings).toEqual([expect.stringContaining("rnnlm/ is not used")]);
  expect((await partsOf(source, { rescore: false })).languageModels).toBeUndefined();
  expect((await partsOf(pack(tinyModel({ "exp/final.raw": "anything" })))).warnings).toEqual([]);
});

test("a folder that is too big with its rescore/ loads without, and says so", () => {
  const { needed, warnings } = chooseFiles(tinyModel(RESCORING), SPEECH_MODEL, ({ length }) =>
    length === CARPA.length ? 2 ** 31 : 1,
  );
  expect([...needed.keys()].sort()).toEqual([...tinyModel().keys()].sort());
  expect(warnings).toEqual([expect.stringContaining("rescore/ is not used")]);
});

test.each([
  ["rescore/G.fst", undefined, FormatError, /missing/],
  ["rescore/G.fst", compileFst("0 0 99 99; 0"), ShapeError, /another vocabulary/],
  ["rescore/G.fst", compileFst("0 1 1 0; 1 0 1 0; 0"), FormatError, /circle/],
  ["rescore/G.carpa", CARPA.subarray(0, 150), FormatError, /ends inside/],
  ["rescore/G.carpa", graphFixture("G.arpa"), FormatError, /<ConstArpaLm>/],
  ["rescore/G.carpa", "\0B\x04\x01\0\0\0", UnsupportedError, /old format/],
])("a bad %s is refused by name %#", async (path, contents, type, message) => {
  const loading = partsOf(tinyModel({ ...RESCORING, [path]: contents }));
  for (const expected of [type, message, path]) await expect(loading).rejects.toThrow(expected);
});

testMutations("G.carpa", [CARPA], (bytes) => {
  const models = { ...MODELS, large: ConstArpa.read(bytes) };
  const slot = [1, 2, 3].map((word) => [word, 0]);
  const costs = rescore(models, latticeOf([slot, slot, slot]), { work: Infinity })
    .flat()
    .map(({ graphCost }) => graphCost);
  if (!costs.every(Number.isFinite)) throw new Error(`A damaged model gave the costs ${costs}`);
});
