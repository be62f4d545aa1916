import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { applyOnlineCmvn, createMfcc, readWave } from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { readMatrix } from "../../src/entries/io.js";
import { parseConfig, writeModelFile } from "../../src/entries/nnet.js";
import { readEntry } from "../support/audio.js";
import { scratchFolder } from "../support/files.js";
import { runInProcess } from "./in-process.js";

// Both sides use the js backend, since the command may choose another build of the kernels.
const engine = await createEngine({ backend: "js" });
afterAll(() => engine.dispose());

const WAVE = "test/fixtures/features/speech16k.wav";
const STATS = { "global_cmvn.stats": "[ 200 -30 10\n 5000 900 0 ]" };

/** What a network that copies its input gives, with these files beside it. Each @ in them stands for the folder. */
async function inputBeside(files) {
  const path = scratchFolder();
  const network = parseConfig("input-node name=input dim=2\noutput-node name=output input=input");
  writeFileSync(path("final.raw"), writeModelFile({ network }));
  writeFileSync(path("mfcc.conf"), "--num-ceps=2");
  for (const [name, text] of Object.entries(files)) writeFileSync(path(name), text.replace("@", `${path()}/`));
  await runInProcess(`compute --backend=js --mfcc-config=@mfcc.conf @final.raw ${WAVE} ark:@out.ark`, path());
  return readEntry(path("out.ark")).data;
}

test.each([
  [{}, { normMeans: false }],
  [{ cmvn_opts: "--norm-means=false --norm-vars=false\n" }, { normMeans: false }],
  [STATS, {}],
  [
    {
      ...STATS,
      online_cmvn: "",
      cmvn_opts: "--norm-vars=true --config=@online.conf\n",
      "online.conf": "--global-frames=5",
    },
    { normVars: true, globalFrames: 5 },
  ],
])("with %j beside the model, compute gives audio the online CMVN %j", async (files, options) => {
  using mfcc = createMfcc(engine, { numCeps: 2 });
  const features = mfcc.compute(readWave(readFileSync(WAVE)));
  const expected = applyOnlineCmvn(features, readMatrix(STATS["global_cmvn.stats"]), options);
  expect(await inputBeside(files)).toEqual(expected.toTypedArray());
});

test.each([
  [{ "global_cmvn.stats": "[ 1 2 ]" }, /global_cmvn.stats: Frames of 2 columns need CMVN statistics of 2×3/],
  [{ online_cmvn: "" }, /Cannot read .*global_cmvn.stats/],
  [{ ...STATS, cmvn_opts: "\n" }, /needs CMVN by speaker.*apply-cmvn$/],
])("with %j beside the model, compute on audio stops at %s", (files, message) =>
  expect(inputBeside(files)).rejects.toThrow(message),
);
