/** The affine, element-wise and normalising components, run through the compiler. */

import { afterAll, describe, expect, test } from "vitest";
import { NetworkError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { createEngine } from "../../src/entries/index-node.js";
import { frameIndexes } from "../../src/nnet/base/indexes.js";
import { compileRequest } from "../../src/nnet/compiler/compile.js";
import { optimizeComputation } from "../../src/nnet/compiler/passes/optimize.js";
import { parameterData } from "../../src/nnet/components/core/component.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { readModelFile } from "../../src/nnet/model/model-file.js";
import { runComputation } from "../support/run-computation.js";
import { configHolding, DENSE_COMPONENTS } from "../support/sample-networks.js";

const engine = await createEngine({ backend: "js" });
afterAll(() => engine.dispose());

const componentFrom = (line) => parseConfig(configHolding([line])).components.get("c0");
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

/** Forward and backward. Input and output are parts of wider matrices, and `values` gives the whole of those. */
function runner(component, { given, wanted = given, batchNorm = "train" }) {
  const config = `input-node name=input dim=${component.inputDim + 1}
    dim-range-node name=part input-node=input dim-offset=1 dim=${component.inputDim}
    component-node name=layer component=${component.name} input=part
    output-node name=output input=Append(layer, Const(0, 1))`;
  const network = parseConfig(config, {
    base: { nodes: new Map(), components: new Map([[component.name, component]]) },
  });
  const request = {
    inputs: [{ node: "input", indexes: given, derivative: true }],
    outputs: [{ node: "output", indexes: wanted, derivative: true }],
    modelDerivative: true,
    mode: { batchNorm, dropout: "test" },
  };
  const computation = optimizeComputation(compileRequest(network, request));
  return (values) => runComputation(engine, computation, { components: [component], values });
}

/** The rows of the output and of the input's derivative, for an output derivative of ones. */
function runRows(component, rows, batchNorm = "train") {
  const run = runner(component, { given: frameIndexes({ end: rows.length }), batchNorm });
  const input = Float32Array.from(rows.flatMap((row) => [0, ...row]));
  const results = run((port, count) => (port === "input" ? input : new Float32Array(count).fill(1)));
  const split = (values, width) => rows.map((_, row) => values.slice(row * width, (row + 1) * width));
  return {
    output: split(results.get("output"), component.outputDim + 1).map((row) => row.slice(0, -1)),
    inputDeriv: split(results.get("input'"), component.inputDim + 1).map((row) => row.slice(1)),
  };
}

const near = (rows) => rows.map((row) => row.map((value) => expect.closeTo(value, 5)));

const ORDERS = { "t-major": { end: 6, step: 2, sequences: 2 }, "n-major": { end: 3, sequences: 2, order: "n-major" } };

describe.each(DENSE_COMPONENTS)("%s", (line) => {
  test.each(Object.entries(ORDERS))("has the derivatives of finite differences, on %s rows", (order, range) => {
    const component = componentFrom(line);
    const run = runner(component, {
      given: frameIndexes({ start: -2, end: 7, sequences: 2, order }),
      wanted: frameIndexes(range),
    });
    const random = new Random(5);
    // Away from zero, where a rectifier bends.
    const draw = (length) =>
      Float32Array.from({ length }, () => (random.integer(2) ? 1 : -1) * (0.1 + random.uniform()));
    for (const parameter of Object.values(component.parameters ?? {}))
      parameterData(parameter).set(draw(parameterData(parameter).length));
    const ports = new Map();
    const values = (port, count) => ports.get(port) ?? ports.set(port, draw(count)).get(port);
    const results = run(values);

    const parameters = Object.entries(component.parameters ?? {}).map(([name, it]) => [
      `c0.${name}`,
      parameterData(it),
    ]);
    for (const [name, varied] of [["input'", ports.get("input")], ...parameters]) {
      const [original, direction, step] = [varied.slice(), draw(varied.length), 2 ** -8];
      const [above, below] = [step, -step].map((distance) => {
        varied.set(original.map((value, i) => value + distance * direction[i]));
        return dot(run(values).get("output"), ports.get("output'"));
      });
      varied.set(original);
      const error = Math.abs((above - below) / (2 * step) - dot(results.get(name), direction));
      expect(error, name).toBeLessThan(1e-3 * Math.hypot(...results.get(name)));
    }
  });
});

test("rows of zeros have norms of zero and finite derivatives", () => {
  const pnorm = runRows(componentFrom("Pnorm input-dim=4 output-dim=2"), [[0, 0, 3, -4]]);
  expect(pnorm).toEqual({ output: near([[0, 5]]), inputDeriv: near([[0, 0, 0.6, -0.8]]) });
  const normalize = runRows(componentFrom("Normalize dim=2 add-log-stddev=true"), [
    [0, 0],
    [2, -2],
  ]);
  expect(normalize.output).toEqual(
    near([
      [0, 0, -33 * Math.LN2],
      [1, -1, Math.LN2],
    ]),
  );
  expect(normalize.inputDeriv[0]).toEqual([2 ** 33, 2 ** 33]);
});

test("softmax never gives zero", () => {
  expect(runRows(componentFrom("Softmax dim=2"), [[-500, 500]]).output).toEqual([[Math.fround(1e-20), 1]]);
});

test("NoOp scales only the derivative", () => {
  expect(runRows(componentFrom("NoOp dim=1 backprop-scale=0.25"), [[3]])).toEqual({
    output: [[3]],
    inputDeriv: [[0.25]],
  });
});

test("ScaleAndOffset keeps its scales away from zero, with their sign", () => {
  const component = componentFrom("ScaleAndOffset dim=3");
  component.parameters.scales.set([0, -1e-6, -2]);
  expect(runRows(component, [[1e4, 1e4, 1]]).output).toEqual(near([[1, -1, -2]]));
});

describe("batch-norm", () => {
  test("in training keeps its accuracy far from zero", () => {
    const { output } = runRows(componentFrom("BatchNorm dim=1 epsilon=1e-10"), [[4095], [4097]]);
    expect(output).toEqual(near([[-1], [1]]));
  });

  test("in test mode repeats its statistics over the blocks, and takes a negative variance as zero", () => {
    const { network } = readModelFile(`<Nnet3>\ninput-node name=input dim=1\noutput-node name=output input=input\n
      <NumComponents> 1 <ComponentName> norm <BatchNormComponent> <Dim> 4 <BlockDim> 2 <Epsilon> 1 <TargetRms> 0.5
      <TestMode> F <Count> 10 <StatsMean> [ 1 2 ] <StatsVar> [ 3 -0.5 ] </BatchNormComponent> </Nnet3>`);
    expect(runRows(network.components.get("norm"), [[5, 4, 1, 0]], "test")).toEqual({
      output: near([[1, 1, 0, -1]]),
      inputDeriv: near([[0.25, 0.5, 0.25, 0.5]]),
    });
  });

  test("in test mode is refused by name if it has no statistics", () => {
    const run = () => runRows(componentFrom("BatchNorm dim=1"), [[1]], "test");
    expect(run).toThrow(NetworkError);
    expect(run).toThrow(/"c0" has no statistics/);
  });
});
