/** The settings that a model's file gives its components. test/kaldi compares them with Kaldi's trainer. */

import { expect, test } from "vitest";
import { parseConfig } from "../../src/entries/nnet.js";
import { readCheckpoint, Trainer } from "../../src/entries/train.js";
import { fieldsOf, partsOf } from "../../src/nnet/components/registry.js";
import { OPTIMIZERS, parameters, regularizedNetwork, savedRun, testEngine, tokenBatch } from "../support/training.js";

const oneLayer = (component, dim = 1, more = "") =>
  parseConfig(`input-node name=input dim=${dim}
    component name=w ${component}
    component-node name=w component=w input=input
    output-node name=output input=w objective=quadratic
    ${more}`);

async function trained(network, batch, steps, options = {}) {
  using trainer = new Trainer(await testEngine(), network, { learningRate: 0.1, ...options });
  await trainer.run(() => batch, { steps });
  return await trainer.network();
}

/** A weight and a bias of 0. On `TEN` the loss is ½(0.75·w + b − 10)², and the first gradient is −(7.5, 10). */
const AFFINE = "type=AffineComponent input-dim=1 output-dim=1 param-stddev=0 bias-stddev=0";
const TEN = { sequences: 2, input: Float32Array.of(0.75, 0.75), target: Float32Array.of(10, 10) };
const near = (values) => values.map((value) => expect.closeTo(value, 4));
const valuesOf = (network) => [...parameters(network).values()].flatMap((values) => [...values]);

test.each([
  ["max-change=0.5", 1, {}, [0.3, 0.4]],
  ["max-change=2", 1, {}, [0.75, 1]],
  ["max-change=2 learning-rate-factor=2", 1, {}, [1.2, 1.6]],
  ["max-change=1.5", 2, { optimizer: { kind: "sgd", momentum: 0.9 } }, [0.75 + 0.9, 1 + 1.2]],
  ["max-change=0.1", 1, { optimizer: { kind: "adam" } }, [0.070711, 0.070711]],
  ["l2-regularize=1", 2, {}, [0.75 * 0.8 + 0.632813, 0.8 + 0.84375]],
  ["l2-regularize=1", 2, { maxGradientNorm: 5 }, [0.3 * 0.8 + 0.3, 0.4 * 0.8 + 0.4]],
])("%s, for %i steps with %j", async (settings, steps, options, expected) => {
  expect(valuesOf(await trained(oneLayer(`${AFFINE} ${settings}`), TEN, steps, options))).toEqual(near(expected));
  const composite = oneLayer(`type=CompositeComponent num-components=1 component1='${AFFINE} ${settings}'`);
  expect(valuesOf(await trained(composite, TEN, steps, options))).toEqual(near(expected));
});

test.each(OPTIMIZERS)(
  "%j settles where the regularised loss is least, and leaves other outputs alone",
  async (optimizer) => {
    const other = `component name=other type=LinearComponent input-dim=1 output-dim=1 l2-regularize=1
    component-node name=other component=other input=input
    output-node name=other-output input=other`;
    const network = oneLayer("type=LinearComponent input-dim=1 output-dim=1 l2-regularize=0.46875", 1, other);
    const result = parameters(await trained(network, TEN, 300, { optimizer }));
    expect(result.get("w.weights")[0]).toBeCloseTo(7.5 / (0.75 ** 2 + 2 * 0.46875), 3);
    expect(result.get("other.weights")).toEqual(parameters(network).get("other.weights"));
  },
);

test.each([
  [2, 5, "orthonormal-constraint=2", 4],
  [5, 2, "orthonormal-constraint=0.5", 0.25],
  [2, 5, "orthonormal-constraint=1 param-stddev=10", 1],
  [2, 5, "orthonormal-constraint=-1", undefined],
  [2, 5, "orthonormal-constraint=-1 param-stddev=0", 0],
])("a %i by %i matrix with %s becomes semi-orthogonal", async (rows, cols, settings, square) => {
  const network = oneLayer(`type=LinearComponent input-dim=${cols} output-dim=${rows} ${settings}`, cols);
  const zeros = { sequences: 1, input: new Float32Array(cols), target: new Float32Array(rows) };
  const weights = valuesOf(await trained(network, zeros, 160));
  const lineOf = (line) => weights.filter((_, i) => (rows < cols ? Math.floor(i / cols) : i % cols) === line);
  const dot = (a, b) => lineOf(a).reduce((sum, value, i) => sum + value * lineOf(b)[i], 0);
  const expected = square ?? dot(0, 0);
  expect([dot(0, 0), dot(0, 1), dot(1, 1)]).toEqual(near([expected, 0, expected]));
  expect(expected > 0.1).toBe(square !== 0);
});

test.each(OPTIMIZERS)("a run with these settings and %j resumes exactly", async (optimizer) => {
  const runTo = async (steps, start) => {
    const options = { tokens: true, carryState: true, optimizer, learningRate: 0.1 };
    using trainer = new Trainer(await testEngine(), start, options);
    await trainer.run(tokenBatch, { steps });
    return await savedRun(trainer);
  };
  const stopped = readCheckpoint(Buffer.from(await runTo(3, regularizedNetwork()), "base64"));
  expect(await runTo(9, stopped)).toBe(await runTo(9, regularizedNetwork()));
});

const PAIR = { sequences: 2, input: Float32Array.of(1, 5), target: Float32Array.of(0, 1) };
const after = (first, second = AFFINE) =>
  oneLayer(`type=CompositeComponent num-components=2 component1='${first}' component2='${second}'`);

test("a batch-norm in a composite gathers statistics", async () => {
  const network = await trained(after("type=BatchNormComponent dim=1"), PAIR, 1);
  const { count, statsMean, statsVar } = fieldsOf(partsOf(network.components.get("w"))[0]);
  expect([count, ...statsMean, ...statsVar]).toEqual([2, 3, 4]);
  expect(valuesOf(network)).toEqual(near([0.05, 0.05]));
});

test("a part of a composite with a factor of 0 stays as it is", async () => {
  const frozen = `${AFFINE} bias-mean=1 learning-rate-factor=0`;
  expect(valuesOf(await trained(after(frozen), TEN, 2)).slice(0, 2)).toEqual([0, 1]);
});

test("a component whose test-mode is set trains in test mode", async () => {
  const network = after("type=DropoutComponent dim=1 dropout-proportion=0.2 test-mode=true");
  expect(valuesOf(await trained(network, TEN, 1))).toEqual(near([0.8 * 0.75, 1]));
});

test.each(["max-change", "l2-regularize"])("a negative %s is refused", async (setting) => {
  await expect(trained(oneLayer(`${AFFINE} ${setting}=-1`), TEN, 1)).rejects.toThrow("must not be negative");
});
