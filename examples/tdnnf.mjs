// Runs a small Kaldi model on speech features, checks the scores against real Kaldi's, and times two backends.

import { readFileSync } from "node:fs";
import { createEngine } from "stridewise";
import { codecs, readArchive } from "stridewise/io";
import { loadModel } from "stridewise/nnet";

const read = (name) => readFileSync(new URL(`data/tdnnf/${name}`, import.meta.url));
const [[key, frames]] = readArchive(read("input.ark"), codecs.matrix);
const [[, speaker]] = readArchive(read("ivector.ark"), codecs.vector);
const [[, recorded]] = readArchive(read("output.ark"), codecs.matrix);

async function prepare(backend) {
  const engine = await createEngine({ backend });
  const model = loadModel(engine, read("final.mdl"));
  const features = engine.tensor(frames);
  const ivector = engine.tensor(speaker);
  return { engine, model, compute: () => model.compute(features, { frameSubsamplingFactor: 3, ivector }), times: [] };
}

const contestants = [await prepare("wasm"), await prepare("js")];
const [{ engine, model, compute }] = contestants;

const scores = compute();
const kaldi = engine.tensor(recorded);
const difference = scores.sub(kaldi).abs().max().item() / kaldi.abs().max().item();
console.log(
  `Model       TDNN-F, ${model.network.components.size} components, context −${model.leftContext} to +${model.rightContext} frames`,
);
console.log(`Input       "${key}", ${frames.rows} frames of ${frames.cols} MFCCs, and an i-vector`);
console.log(`Output      ${scores.shape[0]} frames of ${scores.shape[1]} scores`);
console.log(`Best state  ${scores.argmax({ axis: 1 }).toArray().slice(0, 24).join(" ")} …`);
console.log(`Difference  ${difference.toExponential(1)} from Kaldi's recorded output, relative to its largest value`);

// The backends take turns, so that both meet the same load on the machine.
for (let round = 0; round < 41; round++) {
  for (const { compute, times } of contestants) {
    const start = performance.now();
    compute().dispose();
    times.push(performance.now() - start);
  }
}
const [wasm, js] = contestants.map(({ times }) => times.sort((a, b) => a - b)[times.length >> 1]);
console.log(
  `Time        ${wasm.toFixed(2)} ms in wasm, ${js.toFixed(2)} ms in plain JS: ${(js / wasm).toFixed(1)} times as fast`,
);

if (!(difference < 1e-4)) process.exitCode = 1;
