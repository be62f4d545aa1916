/**
 * Every op's derivative against finite differences, along a random direction. Derivatives are ordinary ops, so only a few
 * cases are also differentiated twice and compared between backends. With ROUNDS=1 all are, and so are the functions
 * that only combine ops. test/outside runs it in that way.
 */

import { expect, it, vi } from "vitest";
import * as fft from "../../src/entries/fft.js";
import { createEngine, Engine, Tensor } from "../../src/entries/index-node.js";
import * as linalg from "../../src/entries/linalg.js";
import * as nn from "../../src/entries/nn.js";
import { ELEMENTWISE } from "../../src/ops/elementwise.js";
import { OPS } from "../../src/ops/op.js";
import { useExtensions } from "../support/extensions.js";
import { ALL_ENGINES, onEngines } from "../tensor/engines.js";
import { CASES, FACTORIZATIONS, WITHOUT_CASE } from "./cases.js";

useExtensions();

const STEP = 1e-6;
const FEW = ["put", "cumprod", "cholesky"];
const OTHER_OPS =
  `sum variance max dot matmul pack softmax logSoftmax sort topk take addRowRanges unfold fft solve solveTriangular
  det qr eigh svd`
    .split(/\s+/)
    .concat("conv2d of single channels", Object.keys(ELEMENTWISE));
const CHOSEN = Object.entries(CASES).filter(([name]) => process.env.ROUNDS || [...FEW, ...OTHER_OPS].includes(name));
const isThorough = (name) => process.env.ROUNDS || FEW.includes(name);

const spies = Object.entries(OPS).map(([kind, op]) => [kind, op.derivative && vi.spyOn(op, "derivative")]);
const exact = await createEngine();

const tensorsIn = (result) => (result instanceof Tensor ? [result] : Object.values(result).flatMap(tensorsIn));
const inner = (xs, ys) => xs.map((x, i) => x.mul(ys[i]).sum()).reduce((a, b) => a.add(b));
const random = (engine, shapes, seed, dtype) =>
  shapes.map((shape, i) => engine.uniform(shape, { seed: seed + i, low: 0.1, high: 0.9 }).cast(dtype));

/** The results, through a curve so that even a linear function has a second derivative, and with random weights. */
const lossOf = (engine, fn) => (inputs) => {
  const results = tensorsIn(fn(...inputs, engine)).filter(({ dtype }) => dtype !== "int32");
  const shapes = results.map(({ shape }) => shape);
  return inner(
    results.map((result) => result.hypot(1).add(result)),
    random(engine, shapes, 100, inputs[0].dtype),
  );
};

it.each(CHOSEN)("%s", (name, [shapes, fn]) =>
  exact.scope(() => {
    const [inputs, direction] = [0, 10].map((seed) => random(exact, shapes, seed, "float64"));
    const loss = lossOf(exact, fn);
    const slope = (at) => inner(exact.valueAndGrad(loss)(at).grad, direction);
    const difference = (f) => {
      const [before, after] = [-STEP, STEP].map((step) =>
        f(inputs.map((x, i) => x.add(direction[i].mul(step)))).item(),
      );
      return (after - before) / (2 * STEP);
    };
    const expectNear = (actual, wanted) =>
      expect(Math.abs(actual.item() - wanted)).toBeLessThan(1e-6 * (1 + Math.abs(wanted)));
    expectNear(slope(inputs), difference(loss));
    if (isThorough(name)) expectNear(inner(exact.valueAndGrad(slope)(inputs).grad, direction), difference(slope));
  }),
);

it("has a case for every op with a float result", () => {
  const untested = spies.filter(([, spy]) => !spy?.mock.calls.length).map(([kind]) => kind);
  // Only networks emit the first two. The others give integers or constants.
  expect(untested.sort()).toEqual(["lstm", "lstmGradient", "checkIndexes", "searchSorted", "normal", "uniform"].sort());
});

it("has a case for every public function", () => {
  const namesOf = (object) =>
    object === Object.prototype
      ? []
      : [...Object.getOwnPropertyNames(object), ...namesOf(Object.getPrototypeOf(object))];
  const names = [...[Tensor.prototype, Engine.prototype].flatMap(namesOf), ...[nn, fft, linalg].flatMap(Object.keys)];
  expect(names.filter((name) => !(name in CASES) && !WITHOUT_CASE.includes(name))).toEqual([]);
});

onEngines(ALL_ENGINES, (engine) => {
  it.each(CHOSEN.filter(([name]) => isThorough(name)))("%s in float32", async (name, [shapes, fn]) => {
    if (!engine().device.sharesHostMemory && name in FACTORIZATIONS) return;
    const [actual, wanted] = await Promise.all(
      [
        [engine(), "float32"],
        [exact, "float64"],
      ].map(([on, dtype]) =>
        on
          .scope(() =>
            on.concat(
              on
                .valueAndGrad(lossOf(on, fn))(random(on, shapes, 0, dtype))
                .grad.map((g) => g.flatten()),
            ),
          )
          .read(),
      ),
    );
    const largest = wanted.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
    expect(wanted.findIndex((value, i) => !(Math.abs(value - actual[i]) <= 1e-4 * largest))).toBe(-1);
  });
});
