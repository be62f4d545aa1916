import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { afterAll, expect } from "vitest";
import { readWave } from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { loadSpeechModel } from "../../src/entries/speech.js";
import { writeZip } from "../../src/io/bytes/zip.js";
import { readGrammar } from "../../src/speech/fst/read.js";
import { openModelFolder } from "../../src/speech/model/open.js";
import {
  cmvnStats,
  compileFst,
  graphFixture,
  TINY_EXTRACTOR,
  tar,
  tinyAcousticModel,
  tinyModel,
} from "../support/graphs.js";
import { testMutations } from "../support/mutate.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

const speech = readWave(readFileSync("test/fixtures/features/speech16k.wav"));
const short = { ...speech, channels: [speech.channels[0].subarray(8000, 11000)] };

const MODEL = tinyModel({
  ...TINY_EXTRACTOR,
  "am/final.mdl": tinyAcousticModel({ ivectorDim: 2 }),
  "am/global_cmvn.stats": cmvnStats(3),
  "graph/words.txt": graphFixture("words.txt"),
});
const HCLG = compileFst("0 1 2 0 1; 0 2 8 1; 0 3 4 2; 0; 1 1 1 0; 1 0 0 0; 2 2 7 0; 2 0 0 0 1; 3 3 3 0; 3 1 6 0 2");

/** A model with this file damaged must be refused, or else transcribe. Either way it leaks nothing. */
function testFile(path, samples = [MODEL.get(path)], { others = [], ...options } = {}) {
  const transcribe = async (bytes) => {
    const before = engine.memory().liveBytes;
    try {
      using model = await loadSpeechModel(engine, new Map([...MODEL, ...others, [path, bytes]]));
      const { utterances } = await model.transcribe(short);
      for (const { word, start, end, confidence } of utterances.flatMap(({ words }) => words)) {
        expect([typeof word, start <= end, confidence >= 0 && confidence <= 1]).toEqual(["string", true, true]);
      }
    } finally {
      expect(engine.memory().liveBytes).toBe(before);
    }
  };
  testMutations(`a speech model's ${path}`, samples, transcribe, { rounds: 20, ...options });
}

/** A few words near the end of an FST become small numbers or odd costs. Unlike most mutants, these often still read. */
function changeArcs(original, random) {
  const bytes = Buffer.from(original);
  for (let left = 1 + random.integer(3); left > 0; left--) {
    const at = bytes.length - 4 - 4 * random.integer((bytes.length - 64) >> 2);
    const costs = [-1, -9e5, 1e30, 3e38, Infinity, Number.NaN];
    if (random.integer(4) > 0) bytes.writeInt32LE(random.integer(13), at);
    else bytes.writeFloatLE(costs[random.integer(costs.length)], at);
  }
  return bytes;
}

const FSTS = ["G-vector.fst", "G-const.fst", "G-aligned.fst", "Gr.fst", "HCLr.fst"].map(graphFixture);
testMutations("readGrammar", FSTS, readGrammar);

testFile("graph/HCLG.fst", [HCLG], { damage: changeArcs });
testFile("graph/Gr.fst", [MODEL.get("graph/Gr.fst"), compileFst("0 1 4 0; 0 0 1 2 1; 1 0 2 3; 1 0 3 1; 1")], {
  damage: changeArcs,
});
testFile("graph/HCLr.fst");
testFile("graph/words.txt", undefined, { others: [["graph/HCLG.fst", HCLG]] });
testFile("conf/model.conf", [
  "--beam=11\n--lattice-beam=2\n--max-active=30\n--min-active=2\n--acoustic-scale=1\n--frame-subsampling-factor=3\n",
  "--frames-per-chunk=9\n--endpoint.silence-phones=1:2\n--endpoint.rule5.min-utterance-length=0.1\n",
]);
testFile("ivector/online_cmvn.conf", ["--cmn-window=6\n--global-frames=2\n--norm-vars=true\n--skip-dims=1\n"]);
for (const path of MODEL.keys()) {
  if (/\.(?:int|mdl|stats|mat|dubm|ie)$|splice/.test(path)) testFile(path);
}

const SMALL = [
  ["x", "21 path=am/final.mdl\n", { type: "x" }],
  ["short", "network"],
  ["././@LongLink", "graph/Gr.fst\0", { type: "L" }],
  ["short", "grammar"],
  ["graph/HCLr.fst", "", { type: "2", target: "Gr.fst" }],
];
const ARCHIVES = [tar(SMALL).subarray(0, -512), gzipSync(tar(SMALL)), writeZip(tinyModel(), true)];
testMutations("a speech model's archive", ARCHIVES, openModelFolder, { rounds: 100 });
