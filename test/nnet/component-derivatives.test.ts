import { afterAll, describe, expect, test } from "vitest";
import { createJsBackend } from "../../src/backend/js/backend.js";
import { createWasmBackend } from "../../src/backend/wasm/create.js";
import { Random } from "../../src/base/random.js";
import { parameterData } from "../../src/nnet/components/core/component.js";
import { ODD_COMPONENTS } from "../support/odd-components.js";
import { frames, linkRows, makeComponent, range, runComponent } from "../support/run-component.js";

const js = createJsBackend();
const wasm = await createWasmBackend();
afterAll(() => wasm.dispose());

const POOLINGS = [
  "StatisticsPooling input-dim=5 left-context=3 right-context=1 output-stddevs=true num-log-count-features=2",
  "StatisticsPooling input-dim=4 input-period=2 left-context=0 right-context=4",
];

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

function expectClose(actual, expected) {
  expect(actual.length).toBe(expected.length);
  expect(largest(actual.map((value, i) => value - expected[i]))).toBeLessThanOrEqual(1e-5 * largest(expected));
}

/** Random data for the component, with the columns marked that Kaldi gives no derivative. */
function setUp(line, order) {
  const random = new Random(7);
  const component = makeComponent(line);
  const { inputDim, outputDim } = component;
  const arrange = (rows) => {
    if (order === "in order") return rows;
    const keyed = rows.map((row) => [random.uniform(), row]).filter(([key]) => key > 0.1);
    return keyed.sort(([a], [b]) => a - b).map(([, row]) => row);
  };
  const spreads = line.startsWith("Distribute");
  const given = arrange(frames(2, range(-4, 6), spreads ? [-1, 0] : [0]));
  const rows = linkRows(component, given, arrange(frames(2, range(-4, 6), spreads ? [-2, -1, 0, 2] : [0])));
  const normal = (length) => Float32Array.from({ length }, () => random.normal());
  let input = normal(rows.inputRows * inputDim);
  let isFixed = (_column) => false;
  // Values well apart, so that a small step changes no winner.
  if (line.startsWith("Maxpooling")) input = input.map((_, i) => (((i * 37) % 71) - 35) / 4);
  if (line.includes("use-dropout")) isFixed = (column) => column >= inputDim - 3;
  if (line.startsWith("StatisticsPooling")) {
    isFixed = (column) => column === 0;
    input = input.map((value, i) => (i % inputDim === 0 ? 2 : i % inputDim > 2 ? 20 + value : value));
  }
  const direction = normal(input.length).map((value, i) => (isFixed(i % inputDim) ? 0 : value));
  const outputDeriv = normal(rows.indexes.t.length * outputDim);
  return { component, rows, normal, direction, options: { input, outputDeriv, dropout: "train" } };
}

describe.each([...ODD_COMPONENTS, ...POOLINGS])("%s", (line) => {
  test.each(["in order", "shuffled, with gaps"])("on rows %s", (order) => {
    const { component, rows, normal, direction, options } = setUp(line, order);
    expect(rows.indexes.t.length).toBeGreaterThan(0);
    const results = runComponent(js, component, rows, options);

    const expectSlope = (values, derivative, direction) => {
      const original = values.slice();
      const objective = (step) => {
        values.set(original.map((value, i) => value + step * direction[i]));
        const { output } = runComponent(js, component, rows, { input: options.input, dropout: "train" });
        values.set(original);
        return dot(output, options.outputDeriv);
      };
      const step = 2 ** -8;
      const slope = (objective(step) - objective(-step)) / (2 * step);
      expect(Math.abs(slope - dot(derivative, direction))).toBeLessThanOrEqual(2e-3 * Math.hypot(...derivative));
    };
    expectSlope(options.input, results.inputDeriv, direction);
    for (const [name, parameter] of Object.entries(component.parameters ?? {})) {
      expectSlope(parameterData(parameter), results[name], normal(results[name].length));
    }

    for (const variant of [{ inPlace: true }, { needsInputDeriv: false }]) {
      const other = runComponent(wasm, component, rows, { ...options, ...variant });
      for (const name in other) expectClose(other[name], results[name]);
    }
  });
});

describe("clipping", () => {
  const backward = (line, indexes, deriv) => {
    const component = makeComponent(line);
    const options = { input: new Float32Array(deriv.length), outputDeriv: Float32Array.from(deriv), inPlace: true };
    return runComponent(js, component, linkRows(component, indexes), options).inputDeriv.map((value) => value + 0);
  };
  const deriv = [3, -4, 0.3, 0.4, 0, 0];

  test.each([
    ["clipping-threshold=1", [1, -1, 0.3, 0.4, 0, 0]],
    ["clipping-threshold=1 norm-based-clipping=true", [0.6, -0.8, 0.3, 0.4, 0, 0]],
    ["clipping-threshold=0 norm-based-clipping=true", [0, 0, 0, 0, 0, 0]],
  ])("with %s", (settings, expected) => {
    expectClose(backward(`ClipGradient dim=2 ${settings}`, frames(1, range(0, 3)), deriv), expected);
  });

  test("truncation zeros long rows where t − n crosses the interval, and clips after scaling", () => {
    const line = "BackpropTruncation dim=1 scale=0.5 clipping-threshold=4 zeroing-threshold=2 zeroing-interval=3";
    const indexes = frames(2, range(-3, 1));
    expectClose(backward(line, indexes, Array(8).fill(10)), [0, 4, 4, 0, 4, 4, 0, 4]);
    expectClose(backward(line, indexes, Array(8).fill(3)), Array(8).fill(1.5));
  });
});
