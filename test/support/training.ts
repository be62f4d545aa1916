import { expect, onTestFinished } from "vitest";
import { Random } from "../../src/base/random.js";
import { createEngine } from "../../src/entries/index-node.js";
import { parseConfig } from "../../src/entries/nnet.js";
import { DivergenceError, NetworkBuilder, Trainer, writeCheckpoint } from "../../src/entries/train.js";
import { parametersOf } from "../../src/nnet/components/core/component.js";

/** An engine that lasts as long as the running test. */
export async function testEngine(options = {}) {
  const engine = await createEngine(options);
  onTestFinished(() => engine.dispose());
  return engine;
}

export function normals(length, seed) {
  const random = new Random(seed);
  return Float32Array.from({ length }, () => random.normal());
}

export function integers(length, bound, seed) {
  const random = new Random(seed);
  return Int32Array.from({ length }, () => random.integer(bound));
}

/** The network's own arrays, by names such as "affine1.bias". */
export function parameters(network) {
  return new Map(
    [...network.components.values()].flatMap((component) =>
      parametersOf(component).map(([key, values]) => [`${component.name}.${key}`, values]),
    ),
  );
}

/** `layers` gets the builder and the input, and gives the output. */
export function networkOf(inputDim, layers, output = {}) {
  const net = new NetworkBuilder();
  net.output(layers(net, net.input(inputDim)), output);
  return net.build({ seed: 1 });
}

/** Has every kind of state that a checkpoint must hold, if it is trained with `tokens` and `carryState`. */
export function statefulNetwork() {
  return networkOf(7, (net, input) => {
    const dropped = net.dropout(net.embedding(input, { dim: 4 }), { proportion: 0.25 });
    return net.logSoftmax(net.affine(net.batchNorm(net.lstm(dropped, { dim: 5 })), { dim: 7 }));
  });
}

/** Four frames of three sequences, for `statefulNetwork`. */
export function tokenBatch(seed) {
  return { sequences: 3, input: integers(12, 7, seed), target: integers(12, 7, seed + 1000) };
}

export const VERSE = "the cat sat on the mat\nthe dog lay by the door\n";

export const OPTIMIZERS = [{ kind: "sgd" }, { kind: "sgd", momentum: 0.5 }, { kind: "adam" }];

/** All that a trainer holds, in a form to compare. */
export async function savedRun(trainer) {
  return Buffer.from(writeCheckpoint(await trainer.checkpoint())).toString("base64");
}

/** `statefulNetwork`, with each of Kaldi's update settings on its embedding and on its last layer. */
export function regularizedNetwork() {
  const settings = "max-change=0.02 l2-regularize=0.05";
  const config = `
    component name=embedding1 type=LinearComponent input-dim=7 output-dim=4 orthonormal-constraint=1 ${settings}
    component name=affine1 type=AffineComponent input-dim=5 output-dim=7 orthonormal-constraint=-1 ${settings}`;
  return parseConfig(config, { base: statefulNetwork() });
}

/** Tries every step of a run with a rate that overflows first, and compares the end with that of an undisturbed run. */
export async function checkDivergedStepChangesNothing(engine, optimizer) {
  let rate = 0.1;
  const options = { tokens: true, carryState: true, optimizer, learningRate: () => rate };
  using undisturbed = new Trainer(engine, regularizedNetwork(), options);
  using trainer = new Trainer(engine, regularizedNetwork(), options);
  await undisturbed.run(tokenBatch, { steps: 4 });
  for (let step = 0; step < 4; step++) {
    const before = await savedRun(trainer);
    rate = step % 2 === 0 ? 3e38 : 1e39;
    await expect(trainer.step(tokenBatch(99))).rejects.toThrow(DivergenceError);
    expect(await savedRun(trainer)).toBe(before);
    rate = 0.1;
    await trainer.step(tokenBatch(step));
  }
  expect(await savedRun(trainer)).toBe(await savedRun(undisturbed));
}
