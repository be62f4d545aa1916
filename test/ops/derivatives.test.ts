/** The derivatives of the elementwise functions, against finite differences. test/grad/ has those of the ops. */

import { expect, it } from "vitest";
import { createJsBackend } from "../../src/backend/js/backend.js";
import { arityOf, ELEMENTWISE } from "../../src/ops/elementwise.js";
import { fitsOneOp, inputGradients } from "../../src/ops/expression.js";
import { denseView } from "../../src/ops/view.js";
import { INTO_DOMAIN } from "../support/op-cases/expressions.js";

const backend = createJsBackend();
const STEP = 1e-6;

function view(values, shape = [values.length]) {
  const block = backend.allocate(8 * values.length);
  backend.write(block, 0, Float64Array.from(values));
  return denseView(block, shape, "float64");
}

const valuesOf = ({ block }) => [...backend.borrow(block, "float64")];

function evaluate(expression) {
  const out = view([0]);
  backend.run({ kind: "map", fn: "copy", out, inputs: [expression] });
  return valuesOf(out)[0];
}

const slopes = (f, x) => x.map((value, i) => (f(x.with(i, value + STEP)) - f(x.with(i, value - STEP))) / (2 * STEP));
const near = (values) => values.map((value) => expect.closeTo(value, 6));

it.each(Object.keys(ELEMENTWISE).filter((fn) => ELEMENTWISE[fn].floats !== false))("%s", (fn) => {
  const points = [
    [0.7, 0.3, 1.9],
    [0.4, 1.2, 2.5],
    [2.6, -0.8, 1.1],
    [-0.6, -1.4, 0.2],
    [0.2, 1.7, 0.9],
  ];
  for (const point of points) {
    const inputs = point.slice(0, arityOf(fn)).map(INTO_DOMAIN[fn] ?? Number);
    const gradients = inputGradients({ fn, inputs }, evaluate({ fn, inputs }), -1.5);
    expect(gradients.filter((gradient) => !fitsOneOp([gradient]))).toEqual([]);
    expect(gradients.map(evaluate)).toEqual(near(slopes((x) => -1.5 * evaluate({ fn, inputs: x }), inputs)));
  }
});

// biome-ignore format: a table
it.each([
  ["abs", [0], [0]], ["relu", [0], [0]], ["hypot", [0, 0], [0, 0]],
  ["min", [2, 2], [1, 0]], ["max", [2, 2], [1, 0]],
  ["pow", [0, 0], [0, 0]], ["pow", [0, 1], [1, 0]], ["pow", [0, 2], [0, 0]],
  ["clamp", [1, 1, 2], [1, 0, 0]], ["clamp", [2, 1, 2], [1, 0, 0]], ["clamp", [0, 1, 1], [0, 1, 0]],
  ["clamp", [1, 2, 1], [0, 0, 1]],
])("%s at the tie or zero %j", (fn, inputs, expected) => {
  expect(inputGradients({ fn, inputs }, evaluate({ fn, inputs }), 1).map(evaluate)).toEqual(expected);
});
