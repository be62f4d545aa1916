import { afterAll, expect, it } from "vitest";
import { createEngine } from "../../../src/entries/index-node.js";
import { Trainer } from "../../../src/entries/train.js";
import { relativeDifference, TOLERANCE } from "../../support/cases.js";
import {
  checkDivergedStepChangesNothing,
  OPTIMIZERS,
  parameters,
  regularizedNetwork,
  testEngine,
  tokenBatch,
} from "../../support/training.js";

// One engine for all, since compiling its shaders takes most of the time.
const gpu = await createEngine({ backend: "webgpu" });
afterAll(() => gpu.dispose());

async function train(engine, optimizer) {
  const options = { tokens: true, carryState: true, learningRate: 0.01, maxGradientNorm: 1, optimizer };
  using trainer = new Trainer(engine, regularizedNetwork(), options);
  const losses = [];
  for (let step = 0; step < 4; step++) losses.push((await trainer.step(tokenBatch(step))).loss);
  return { losses, weights: [...parameters(await trainer.network()).values()].flatMap((values) => [...values]) };
}

it.each(OPTIMIZERS)("a step of %j that diverges changes nothing", (optimizer) =>
  checkDivergedStepChangesNothing(gpu, optimizer),
);

it.each(OPTIMIZERS)("%j takes the steps that it does on js", async (rule) => {
  const [actual, expected] = [await train(gpu, rule), await train(await testEngine({ backend: "js" }), rule)];
  expect(relativeDifference([[actual.losses, expected.losses]])).toBeLessThan(TOLERANCE);
  expect(relativeDifference([[actual.weights, expected.weights]])).toBeLessThan(TOLERANCE);
});
