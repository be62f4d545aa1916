/** The derivatives in the ops' definitions, against finite differences. */

import { expect, it } from "vitest";
import { createJsBackend } from "../../src/backend/js/backend.js";
import { arityOf, ELEMENTWISE } from "../../src/ops/elementwise.js";
import { fitsOneOp, inputGradients } from "../../src/ops/expression.js";
import { definitionOf } from "../../src/ops/op.js";
import { validateProgram } from "../../src/ops/validate.js";
import { denseView } from "../../src/ops/view.js";
import { INTO_DOMAIN } from "../support/op-cases/expressions.js";
import "../support/extensions.js";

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

it.each([false, true])("softmax, with log %s", (log) => {
  const [x, weights] = [
    [0.1, -0.7, 1.3, 0.4, 0.2, -2],
    [1, -2, 0.5, 3, 0, 1],
  ];
  const forward = (values) => {
    const op = { kind: "softmax", out: view(values, [2, 3]), input: view(values, [2, 3]), log };
    backend.run(op);
    return op;
  };
  const loss = (values) => valuesOf(forward(values).out).reduce((sum, y, i) => sum + y * weights[i], 0);

  const op = forward(x);
  const [outGradient, inputGradient] = [weights, x.map(() => 10)].map((values) => view(values, [2, 3]));
  const gradientOf = (operand) => (operand === op.out ? outGradient : inputGradient);
  const backward = definitionOf(op).derivative(op, gradientOf, ({ shape }) => view([0, 0], shape));
  validateProgram(backward);
  backend.prepare(backward).run();
  expect(valuesOf(inputGradient)).toEqual(near(slopes(loss, x).map((slope) => slope + 10)));
});

it("depthwise", () => {
  const shapes = { input: [4, 15], weights: [2, 4], bias: [2, 1], out: [4, 4] };
  const geometry = { outWidth: 2, inputWidth: 5, kernelWidth: 2, strideY: 1, strideX: 2, dilationY: 1, dilationX: 2 };
  const wave = (name) => Array.from({ length: shapes[name][0] * shapes[name][1] }, (_, i) => Math.sin(i + name.length));
  const viewsOf = (values) =>
    Object.fromEntries(Object.keys(shapes).map((name) => [name, view(values(name), shapes[name])]));
  const loss = (changed) => (values) => {
    const op = { kind: "depthwise", ...geometry, ...viewsOf((name) => (name === changed ? values : wave(name))) };
    backend.run(op);
    return wave("out").reduce((sum, weight, i) => sum + weight * valuesOf(op.out)[i], 0);
  };

  const [op, gradients] = [{ kind: "depthwise", ...geometry, ...viewsOf(wave) }, viewsOf(wave)];
  const backward = definitionOf(op).derivative(
    op,
    (operand) => gradients[Object.keys(op).find((name) => op[name] === operand)],
  );
  validateProgram(backward);
  backend.prepare(backward).run();
  for (const name of ["input", "weights", "bias"]) {
    expect(valuesOf(gradients[name])).toEqual(
      near(slopes(loss(name), wave(name)).map((slope, i) => slope + wave(name)[i])),
    );
  }
});
