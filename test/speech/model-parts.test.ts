import { expect, test } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { readModelFile, writeModelFile } from "../../src/entries/nnet.js";
import { parametersOf } from "../../src/nnet/components/core/component.js";
import { blame } from "../../src/speech/model/files.js";
import { openModelFolder } from "../../src/speech/model/open.js";
import { readDecodingOptions } from "../../src/speech/model/options.js";
import { readModelFolder } from "../../src/speech/model/parts.js";
import { TEXT_VARIANTS } from "../support/files.js";
import {
  cmvnStats,
  compileFst,
  graphFixture,
  parseFst,
  TINY_EXTRACTOR,
  tinyAcousticModel,
  tinyModel,
  withArcs,
} from "../support/graphs.js";

const load = async (changes) => readModelFolder(await openModelFolder(tinyModel(changes)));
const withHclg = (text) => ({ "graph/HCLG.fst": compileFst(text), "graph/words.txt": graphFixture("words.txt") });
const withGrammar = (text) => ({ "graph/Gr.fst": compileFst(text), "graph/words.txt": graphFixture("words.txt") });
const WITH_IVECTORS = { "am/final.mdl": tinyAcousticModel({ ivectorDim: 2 }), ...TINY_EXTRACTOR };

/** HCLr.fst, with one number of one arc changed. Its six states end at byte 265. */
function changedHcl(arc, field, value) {
  const bytes = graphFixture("HCLr.fst");
  bytes.writeInt32LE(value, 265 + 16 * arc + 4 * field);
  return { "graph/HCLr.fst": bytes };
}

test("HCLr loses its disambiguation symbols, and Gr gives the words", async () => {
  const folder = await openModelFolder(tinyModel());
  const { graph, words, wordBoundaries, cmvnStats, ivectorExtractor } = readModelFolder(folder);
  expect(graph.hcl).toEqual(parseFst(`${graphFixture("HCLr.txt")}`.replace(/\t1[12]\t/g, "\t0\t")));
  expect(withArcs(graph.grammar)).toEqual(parseFst(graphFixture("Gr.txt")));
  expect([words.get(3), wordBoundaries.get(2), cmvnStats, ivectorExtractor]).toEqual([
    "a",
    "begin",
    undefined,
    undefined,
  ]);
});

test("releasing the graph empties its arrays and files, and spares the words", async () => {
  const folder = await openModelFolder(tinyModel());
  const { graph, words, releaseHcl, releaseGraph } = readModelFolder(folder);
  releaseHcl();
  expect([graph.hcl.arcs.length, folder.files.get("graph/HCLr.fst").length]).toEqual([0, 0]);
  expect(Math.min(graph.lookahead.intervals.length, graph.grammar.words.length)).toBeGreaterThan(0);
  releaseGraph();
  expect([graph.hcl.arcs.length, graph.grammar.words.length, folder.files.get("graph/Gr.fst").length]).toEqual([
    0, 0, 0,
  ]);
  expect(words.get(3)).toBe("a");
});

test("files that share a buffer, as in a zip, are neither emptied nor kept alive by the network", async () => {
  const folder = await openModelFolder(tinyModel());
  const zip = new Uint8Array(Buffer.concat([...folder.files.values()]));
  let at = 0;
  for (const [path, { length }] of folder.files) {
    folder.files.set(path, zip.subarray(at, at + length));
    at += length;
  }
  const { modelFile, releaseGraph } = readModelFolder(folder);
  releaseGraph();
  expect(zip.length).toBe(at);
  const weights = [...modelFile.network.components.values()].flatMap(parametersOf);
  expect(new Set(weights.map(([, values]) => values.buffer === zip.buffer))).toEqual(new Set([false]));
});

test("a grammar may back off on #0, and its arcs are sorted", async () => {
  const { graph, words } = await load(withGrammar("0 1 4 0 0.5; 0 0 1 2 1; 1 0 3 1; 1 0 2 3; 1"));
  expect(graph.grammar).toEqual(parseFst("0 0 1 2 1; 0 1 4 0 0.5; 1 0 2 3; 1 0 3 1; 1"));
  expect(words.get(1)).toBe("a");
});

test("HCLG is chosen over HCLr, and the optional files are used", async () => {
  const parts = await load({
    ...withHclg("0 0 8 1; 0"),
    ...WITH_IVECTORS,
    "graph/HCLr.fst": "not read",
    "am/global_cmvn.stats": cmvnStats(3),
    "conf/mfcc.conf": undefined,
    "conf/fbank.conf": "--num-mel-bins=3\n--sample-frequency=8000",
    "graph/phones/word_boundary.int": undefined,
  });
  expect(parts).toMatchObject({
    graph: { kind: "static", hclg: parseFst("0 0 8 1; 0") },
    cmvnStats: { cols: 4 },
    ivectorExtractor: { ivectorDim: 2 },
    features: { options: { useLogFbank: true, sampleFrequency: 8000, allowUpsample: true, allowDownsample: true } },
    wordBoundaries: undefined,
  });
});

test("options that only the extractor can judge are refused by the name of their file", async () => {
  using engine = await createEngine({ backend: "js" });
  const { features } = await load({ "conf/mfcc.conf": "--num-ceps=3\n--low-freq=9000" });
  expect(() => features.create(engine)).toThrow(/^conf\/mfcc.conf: /);
  expect((await load()).features.create(engine).dim).toBe(3);
});

test.each(Object.entries(TEXT_VARIANTS))("text files with %s give the same model", async (_, save) => {
  const texts = [...tinyModel()].filter(([path]) => /\.(?:conf|int)$/.test(path));
  const changes = Object.fromEntries(texts.map(([path, bytes]) => [path, save(`${Buffer.from(bytes)}`)]));
  const comparable = ({ features, modelFile, releaseGraph, releaseHcl, words, ...rest }) => ({
    ...rest,
    words: [...words],
    ...features.options,
  });
  expect(comparable(await load(changes))).toEqual(comparable(await load()));
});

test("model.conf sets what it names, and the rest are Kaldi's defaults", () => {
  const options = readDecodingOptions(`--max-active=100
    --frame-subsampling-factor=3 # a chain model
    --endpoint.silence-phones=1:2:10
    --endpoint.rule2.min-trailing-silence=0.25
    --endpoint.rule3.max-relative-cost=inf
    --endpoint.rule5.must-contain-nonsilence
    --prune-interval=10
    --optimization.optimize=false`);
  expect(options.network).toEqual({
    acousticScale: 0.1,
    frameSubsamplingFactor: 3,
    framesPerChunk: 24,
    extraLeftContextInitial: 0,
  });
  expect(options.search).toEqual({ beam: 16, maxActive: 100, minActive: 100, latticeBeam: 10 });
  expect(options.endpoint.silencePhones).toEqual([1, 2, 10]);
  expect(options.endpoint.rules.map(Object.values)).toEqual([
    [false, 5, Infinity, 0],
    [true, 0.25, 2, 0],
    [true, 1, Infinity, 0],
    [true, 2, Infinity, 0],
    [true, 0, Infinity, 20],
  ]);
});

test("the flat layout has Vosk's fixed options, even beside a model.conf", async () => {
  const flat = [...tinyModel(WITH_IVECTORS)].map(([path, it]) => [path.replace(/^(?!ivector).*\//, ""), it]);
  expect(readModelFolder(await openModelFolder(flat))).toMatchObject({
    search: { beam: 13, maxActive: 7000, latticeBeam: 6 },
    network: { acousticScale: 1, frameSubsamplingFactor: 3 },
    endpoint: { silencePhones: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] },
    ivectorExtractor: { ivectorDim: 2 },
  });
});

const REQUIRED = [...tinyModel(WITH_IVECTORS).keys()].filter((path) => !/final.mdl|word_boundary/.test(path));
test.each(REQUIRED)("a missing %s is named", async (path) => {
  const error = await load({ ...WITH_IVECTORS, [path]: undefined }).catch((it) => it);
  expect(error).toMatchObject({
    code: "ERR_FORMAT",
    location: { file: path },
    reason: expect.stringMatching("missing"),
  });
});

test.each([...tinyModel(WITH_IVECTORS).keys()])("an error page in place of %s is named", async (path) => {
  const error = await load({ ...WITH_IVECTORS, [path]: "<!DOCTYPE html>\n<p>Not found</p>" }).catch((it) => it);
  expect(error).toMatchObject({ location: { file: path }, reason: expect.stringMatching("an HTML page") });
});

const network = (options) => ({ "am/final.mdl": tinyAcousticModel(options) });
const spoil = (component) => component.parameters.weights.data.fill(Number.NaN, 5, 6);
const raw = writeModelFile({ network: readModelFile(tinyAcousticModel()).network });

test.each([
  ["UnsupportedError: conf/pitch.conf: .*pitch features", { "conf/pitch.conf": "" }],
  ["FormatError: conf/model.conf, line 1: .*--baem", { "conf/model.conf": "--baem=1" }],
  ["FormatError: conf/model.conf, line 1: --beam must be a positive", { "conf/model.conf": "--beam=0" }],
  ["FormatError: conf/model.conf: .*no option", { "conf/model.conf": "" }],
  ["LimitError: conf/model.conf: framesPerChunk", { "conf/model.conf": "--frames-per-chunk=99999" }],
  ["ShapeError: conf/mfcc.conf: .*13 columns, but final.mdl takes 3", { "conf/mfcc.conf": "" }],
  ["WrongFormatError: am/final.mdl: .*no transition model", { "am/final.mdl": raw }],
  ["ShapeError: am/final.mdl: .*10 pdfs, but the network 9", network({ outputs: 9 })],
  ['FormatError: am/final.mdl, component "a": .*NaN', network({ change: spoil })],
  ["ShapeError: am/global_cmvn.stats: .*2×4, but these are 2×6", { "am/global_cmvn.stats": cmvnStats(5) }],
  ["ShapeError: ivector/final.ie: .*of 2 .* i-vectors of 4", { ...TINY_EXTRACTOR, ...network({ ivectorDim: 4 }) }],
  ["ShapeError: graph/phones/word_boundary.int: Phone 6", network({ phones: 6 })],
  ["ShapeError: graph/disambig_tid.int: .*another network: one with 10 .* has 8", network({ phones: 4 })],
  ["ShapeError: graph/HCLr.fst: .*transition id 12", { "graph/disambig_tid.int": "11" }],
  ["FormatError: graph/disambig_tid.int, line 2: .*whole number", { "graph/disambig_tid.int": "11\n#1" }],
  ["UnsupportedError: graph/HCLr.fst: .*olabel_lookahead", { "graph/HCLr.fst": compileFst("0") }],
  ["FormatError: graph/HCLr.fst: The lookahead data is damaged", changedHcl(9, 1, 3)],
  ["FormatError: graph/HCLr.fst: .*cycle", changedHcl(3, 1, 0)],
  ["FormatError: graph/Gr.fst: .*cycle", changedHcl(2, 0, 0)],
  ["FormatError: graph/Gr.fst: .*cycle", withGrammar("0 1 4 0; 1 0 0 0; 0")],
  ["ShapeError: graph/Gr.fst: .*1 of its 2 words have no pronunciation", withGrammar("0 0 1 1; 0 0 9 2; 0")],
  ["ShapeError: graph/Gr.fst: .*#0 is 3, and there it is 4", withGrammar("0 1 3 0; 1 0 1 1; 0")],
  ["FormatError: graph/words.txt: .*missing", { "graph/Gr.fst": compileFst("0 0 1 1; 0") }],
  ["FormatError: graph/HCLG.fst: .*or else HCLr.fst", { "graph/Gr.fst": undefined, "graph/HCLr.fst": undefined }],
  ["ShapeError: graph/words.txt: .*no number 7, which HCLG.fst outputs", withHclg("0 0 8 7; 0")],
  ["ShapeError: graph/HCLG.fst: .*another network: it has transition id 11", withHclg("0 0 11 1; 0")],
  ["ShapeError: graph/HCLG.fst: .*another network: .*out of order", withHclg("0 1 6 2; 1 0 4 0; 1 0 10 0; 0")],
  ["FormatError: graph/HCLG.fst: .*cycle", withHclg("0 1 8 1; 1 2 0 0; 2 1 0 2; 2")],
])("%s", async (message, changes) => {
  expect(await load(changes).catch(String)).toMatch(new RegExp(`^${message}`));
});

test("an allocation that fails is an OutOfMemoryError", () => {
  const allocate = () => {
    try {
      return new ArrayBuffer(2 ** 52);
    } catch (error) {
      throw blame(error, "HCLG.fst");
    }
  };
  expect(allocate).toThrow(
    expect.objectContaining({ code: "ERR_OUT_OF_MEMORY", message: expect.stringMatching(/^HCLG/) }),
  );
});
