import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { FormatError, LimitError, UnsupportedError, WrongFormatError } from "../../src/base/errors.js";
import { readModelFile } from "../../src/entries/nnet.js";
import { epsilonCycleArcs } from "../../src/speech/fst/cycles.js";
import { readFst, readGrammar } from "../../src/speech/fst/read.js";
import { readSymbols } from "../../src/speech/fst/symbols.js";
import { transitionsOf } from "../../src/speech/fst/transitions.js";
import { TEXT_VARIANTS } from "../support/files.js";
import { compileFst, graphFixture, parseFst, tinyAcousticModel, withArcs } from "../support/graphs.js";

const FILES = [
  ["G-vector.fst", "G.txt"],
  ["G-const.fst", "G.txt"],
  ["G-aligned.fst", "G.txt"],
  ["Gr.fst", "Gr.txt"],
  ["HCLr.fst", "HCLr.txt"],
];

test.each(FILES)("%s has the arcs of %s, wherever it lies in memory", (file, text) => {
  const bytes = graphFixture(file);
  for (const offset of [0, 1, 2, 3]) {
    const moved = new Uint8Array([...Array(offset), ...bytes]).subarray(offset);
    expect(withArcs(readGrammar(moved).fst)).toEqual(parseFst(graphFixture(text)));
    expect(bytes.equals(moved)).toBe(true);
  }
  expect(withArcs(readGrammar(gzipSync(bytes)).fst)).toEqual(parseFst(graphFixture(text)));
});

test.each(FILES)("%s is refused if it is cut anywhere", (file) => {
  const bytes = graphFixture(file);
  for (let end = 0; end < bytes.length; end++) expect(() => readGrammar(bytes.subarray(0, end))).toThrow(FormatError);
});

test("a vector file need not state its number of states", () => {
  const bytes = compileFst(graphFixture("G.txt"));
  bytes.writeBigInt64LE(-1n, 50);
  expect(readFst(bytes).fst).toEqual(parseFst(graphFixture("G.txt")));
});

test("the lookahead intervals hold the next words, by the numbers that Gr.fst has for them", () => {
  const { firstInterval, intervals, finalLabel } = readFst(graphFixture("HCLr.fst")).lookahead;
  const words = new Map([...readGrammar(graphFixture("Gr.fst")).outputSymbols, [finalLabel, "final"]]);
  const next = (state) =>
    [...words]
      .filter(([label]) =>
        intervals
          .subarray(2 * firstInterval[state], 2 * firstInterval[state + 1])
          .some((begin, i, own) => i % 2 === 0 && begin <= label && label < own[i + 1]),
      )
      .map(([, word]) => word);
  expect(next(0)).toEqual(["be", "été", "a", "#0", "final"]);
  expect(next(3)).toEqual(["be", "été"]);
});

test.each([
  ["a NaN weight", compileFst("0 0 1 1 NaN; 0"), FormatError, "weight of NaN"],
  ["a final weight of minus infinity", compileFst("0 -Infinity"), FormatError, "weight of -Infinity"],
  ["a negative label", compileFst("0 0 -1 1"), FormatError, "negative label"],
  ["a huge label", compileFst("0 0 1 20000000"), LimitError, "20000000"],
  ["another type", Buffer.from(compileFst("0")).fill("x", 8, 14), UnsupportedError, '"xxxxxx"'],
  ["other arcs", Buffer.from(compileFst("0")).fill("x", 18, 26), UnsupportedError, '"standard"'],
  [
    "a word that is not UTF-8",
    Buffer.from(graphFixture("G-const.fst").latin1Slice().replaceAll("\xc3", "\xff"), "latin1"),
    FormatError,
    "not UTF-8",
  ],
  ["n-grams, unless it is a grammar,", graphFixture("Gr.fst"), UnsupportedError, "Only Gr.fst"],
  ["text", graphFixture("G.txt"), WrongFormatError, "binary format"],
  ["a Git LFS pointer", Buffer.from("version https://git-lfs.github.com/spec/v1\n"), WrongFormatError, "git lfs pull"],
])("a file with %s is refused", (_, bytes, type, message) => {
  expect(() => readFst(bytes)).toThrow(type);
  expect(() => readFst(bytes)).toThrow(message);
});

test.each([
  ["words", 1, 9, FormatError, "damaged"],
  ["words", 3, 0, FormatError, "damaged"],
  ["words", 2, 2 ** 24, LimitError, "16777216"],
  ["oldestWord", 1, -1, FormatError, "negative label"],
  ["costs", 7, Number.NaN, FormatError, "weight of NaN"],
  ["backoffCosts", 5, -Infinity, FormatError, "weight of -Infinity"],
])("an n-gram file is refused if its %s[%i] is %d", (part, index, value, type, message) => {
  const file = graphFixture("Gr.fst");
  // With its end aligned, the arrays are views of the file.
  const bytes = new Uint8Array([...Array(-file.length & 3), ...file]).subarray(-file.length & 3);
  readGrammar(bytes).fst[part][index] = value;
  expect(() => readGrammar(bytes)).toThrow(type);
  expect(() => readGrammar(bytes)).toThrow(message);
});

test.each(Object.entries(TEXT_VARIANTS))("words.txt with %s is the table in the FST", (_, save) => {
  const symbols = readSymbols(save(`${graphFixture("words.txt")}`));
  expect(Array.from(symbols, ([, word]) => word)).toEqual(["<eps>", "a", "be", "été", "#0"]);
  expect([...symbols]).toEqual([...readFst(graphFixture("G-const.fst")).outputSymbols]);
});

test("a word may have several numbers, a number several words, and a word may be a space of another kind", () => {
  const symbols = readSymbols(Buffer.from("<eps> 0\na 1\nb 1\na 2\n<s> 7\n</s> 7\n\u3000\t8\n"));
  expect(Object.fromEntries(symbols)).toEqual({ 0: "<eps>", 1: "a", 2: "a", 7: "</s>", 8: "\u3000" });
  expect(() => readSymbols(Buffer.from("a 1\nnew york 2\n"))).toThrow(/^line 2: Expected a word and its number/);
});

test("transition ids follow the topology", () => {
  const { transitionModel } = readModelFile(tinyAcousticModel({ phones: 2 })).acoustic;
  expect(transitionsOf(transitionModel)).toEqual({
    pdf: Int32Array.of(0, 1, 0, 3, 2),
    phone: Int32Array.of(0, 1, 1, 2, 2),
    isSelfLoop: Uint8Array.of(0, 1, 0, 1, 0),
    isFinal: Uint8Array.of(0, 0, 1, 0, 1),
  });
});

test("an arc is on an epsilon cycle exactly if epsilons lead back to its start", () => {
  const arcLists = fc.array(fc.tuple(fc.nat(6), fc.nat(6), fc.nat(2)), { minLength: 1, maxLength: 18, size: "max" });
  const property = fc.property(arcLists, (arcs) => {
    const followed = arcs.map(([from, to, input], id) => ({ from, to, input, id })).filter(({ input }) => input < 2);
    const leadsBack = (arc) => {
      const reached = new Set([arc.to]);
      for (const state of reached) for (const { from, to } of followed) if (from === state) reached.add(to);
      return reached.has(arc.from);
    };
    const fst = parseFst(arcs.map((arc, id) => [...arc, id].join(" ")).join(";"));
    const found = epsilonCycleArcs(fst, new Set([1])).map((at) => fst.arcs[at + 1]);
    expect(found.sort((a, b) => a - b)).toEqual(followed.filter(leadsBack).map(({ id }) => id));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
