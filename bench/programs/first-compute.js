// Usage: node first-compute.js MODEL
// Prints how many milliseconds longer a process's first `compute` takes than a later one: that is the making of its plans.

import { readFile } from "node:fs/promises";
import { createEngine } from "stridewise";
import { loadModel } from "stridewise/nnet";
import { SUBSAMPLING } from "../harness/models.js";

/** Enough to need a plan for the first chunk, and for runs of 9, 3 and 1 after it. */
const FRAMES = 14 * 24;

const engine = await createEngine();
const model = loadModel(engine, await readFile(process.argv[2]));
const [features, ivector] = [engine.zeros([FRAMES, model.inputDim]), engine.zeros([model.ivectorDim])];
const [first, , later] = [0, 1, 2].map(() => {
  const start = performance.now();
  model.compute(features, { ivector, frameSubsamplingFactor: SUBSAMPLING });
  return performance.now() - start;
});
console.log(first - later);
