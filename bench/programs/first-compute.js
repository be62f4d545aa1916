// Usage: node first-compute.js MODEL FRAMES
// Prints how many milliseconds longer a process's first `compute` takes than a later one: that is the making of its plans.

import { readFile } from "node:fs/promises";
import { createEngine } from "stridewise";
import { loadModel } from "stridewise/nnet";
import { SUBSAMPLING } from "../harness/models.js";

const [path, frames] = process.argv.slice(2);

const engine = await createEngine();
const model = loadModel(engine, await readFile(path));
const [features, ivector] = [engine.zeros([Number(frames), model.inputDim]), engine.zeros([model.ivectorDim])];
const [first, , later] = [0, 1, 2].map(() => {
  const start = performance.now();
  model.compute(features, { ivector, frameSubsamplingFactor: SUBSAMPLING });
  return performance.now() - start;
});
console.log(first - later);
