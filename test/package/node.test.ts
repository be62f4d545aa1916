import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { codecs, readArchive } from "../../src/entries/io.js";
import { relativeDifference, TOLERANCE } from "../support/cases.js";
import { SAMPLE_TEXT } from "../support/sample.js";
import { createProject, expectRightReport, fromManual, run } from "./project.js";

const project = await createProject();
const node = (...args) => run(project.folder, process.execPath, ...args);

it("runs from import", async () => {
  expectRightReport(JSON.parse(await node("in-node.js")));
});

it.runIf(process.features.require_module)("runs from require, as the same module", async () => {
  expectRightReport(JSON.parse(await node("--no-warnings", "in-node.cjs")));
});

it("runs the manual's example, with kernels from a file", async () => {
  const code = `${fromManual("// With kernels from a file")}console.log(engine.info.kernels, engine.arange(4).sum().item())`;
  expect(await node("--input-type=module", "--eval", code)).toBe("simd 6\n");
});

it("stands in for vosk, from require where Node can", async () => {
  await run(project.path("data"), "tar", "xzf", "english.tar.gz");
  const load = process.features.require_module ? "require" : "await import";
  const code = `(async () => {
    const vosk = ${load}("stridewise/vosk");
    const recognizer = new vosk.Recognizer({ model: new vosk.Model("data/english"), sampleRate: 16000 });
    recognizer.acceptWaveform(require("node:fs").readFileSync("data/sample.wav"));
    console.log(recognizer.finalResult().text);
  })()`;
  expect(await node("--no-warnings", "--input-type=commonjs", "--eval", code)).toBe(`${SAMPLE_TEXT}\n`);
});

it("installs the command line", async () => {
  const flags = ["--threads=2", "--frame-subsampling-factor=3", "--ivectors=ark:ivector.ark"];
  const bin = project.path("node_modules/.bin/stridewise");
  await run(project.path("data"), bin, "compute", ...flags, "final.mdl", "ark:input.ark", "ark:ours.ark");
  const [ours, kaldi] = ["ours.ark", "output.ark"].map(
    (name) => readArchive(readFileSync(project.path("data", name)), codecs.matrix)[0][1].data,
  );
  expect(relativeDifference([[ours, kaldi]])).toBeLessThan(TOLERANCE);
});

it("transcribes on the command line's workers", async () => {
  const args = ["transcribe", "--threads=2", "english.tar.gz", "sample.wav", "speech8k.wav"];
  const printed = await run(project.path("data"), project.path("node_modules/.bin/stridewise"), ...args);
  expect(printed).toMatch(new RegExp(`^sample ${SAMPLE_TEXT}\\nspeech8k.*\\n.*Done 2, failed for 0\\n$`));
});
