import { describe, expect, test } from "vitest";
import { DivergenceError, Trainer } from "../../src/entries/train.js";
import { checkDivergedStepChangesNothing, networkOf, OPTIMIZERS, savedRun, testEngine } from "../support/training.js";

describe.each(["wasm", "js"])("on %s", (backend) => {
  test.each(OPTIMIZERS)("a step of %j whose update overflows changes nothing", async (optimizer) =>
    checkDivergedStepChangesNothing(await testEngine({ backend }), optimizer),
  );
});

const network = networkOf(1, (net, input) => net.affine(net.batchNorm(net.affine(input, { dim: 2 })), { dim: 1 }), {
  loss: "squared-error",
});
const GOOD = { sequences: 2, input: Float32Array.of(1, 2), target: Float32Array.of(3, 4) };

describe.each(OPTIMIZERS)("with %j", (optimizer) => {
  test.each([
    ["an infinite loss", { target: Float32Array.of(3e38, 0) }, "loss Infinity"],
    ["a gradient of NaN", { input: Float32Array.of(3e38, 3e38), target: Float32Array.of(3e38, -3e38) }, "norm NaN"],
    ["a finite loss but an infinite variance", { input: Float32Array.of(1e25, -1e25) }, "its state would overflow"],
  ])("a batch with %s changes nothing", async (_, fault, message) => {
    using trainer = new Trainer(await testEngine(), network, { learningRate: 0.1, optimizer, maxGradientNorm: 1 });
    await trainer.step(GOOD);
    const before = await savedRun(trainer);
    const error = await trainer.step({ ...GOOD, ...fault }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(DivergenceError);
    expect(error.message).toContain(message);
    expect(await savedRun(trainer)).toBe(before);
  });
});
