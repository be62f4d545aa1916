/** What the wasm kernels promise beyond agreeing with the reference on small cases. */

import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type { Backend } from "../../src/backend/backend.js";
import { createWasmBackend } from "../../src/backend/wasm/create.js";
import { LimitError } from "../../src/base/errors.js";
import { narrow, transpose } from "../../src/base/layout.js";
import { startNodeWorker } from "../../src/node/workers.js";
import { denseView } from "../../src/ops/view.js";
import { firstDifference } from "../support/bits.js";
import { useExtensions } from "../support/extensions.js";
import { checkCase } from "../support/op-check.js";
import { OpFixture, runOp } from "../support/op-fixture.js";

useExtensions();

let backend: Backend;
beforeAll(async () => {
  backend = await createWasmBackend();
});
afterAll(() => backend.dispose());

const reduce = (fn, out, ...inputs) => ({ kind: "reduce", fn, out, inputs, alpha: 1, beta: 0 }) as const;

describe.each([
  ["float32", 127, 23],
  ["float64", 1023, 52],
] as const)("%s maths", (dtype, maxExponent, precision) => {
  const make = new OpFixture(dtype);
  const between = (low, high) => low + (high - low) * (make.random.uniform() + make.random.uniform() / 2 ** 24);
  const anySize = () => 2 ** between(-maxExponent - precision, maxExponent + 1);
  const signed = (size) => () => make.pick([1, -1]) * size();
  const exponents = signed(() => between(0, 0.82 * maxExponent));
  const quarterTurns = (most) => () => make.random.integer(most) * (Math.PI / 2);
  const angles = [signed(anySize), signed(() => 2 ** between(-2, 24)), quarterTurns(1e6), quarterTurns(4e4)];
  const check = (fn, ulps, ...operands) => {
    const inputs = operands.map((values) => make.view([3000], "dense", values));
    return checkCase(backend, { op: { kind: "map", fn, out: make.output([3000]), inputs }, ulps });
  };

  it.each([
    ["exp", 2, [exponents, signed(anySize)]],
    ["log", 2, [anySize, () => between(0.5, 2), () => between(0.999, 1.001)]],
    ["tanh", 3, [signed(anySize), signed(() => 2 ** between(-8, 5))]],
    ["sigmoid", 3, [exponents, () => between(-8, 8)]],
    ["erf", 3, [signed(anySize), () => between(-7, 7), () => between(0.9, 1.1)]],
    ["sin", 2, angles],
    ["cos", 2, angles],
  ])("%s is within %i epsilons over its whole range", async (fn, ulps, ranges) => {
    for (const values of ranges) await check(fn, ulps, values);
  });

  it("pow is accurate up to overflow, and exact where the power is", async () => {
    await check("pow", 2, anySize, () => between(-1.1, 1.1));
    await check(
      "pow",
      2,
      () => between(0.7, 1.5),
      () => between(-2, 2) * maxExponent,
    );
    const [bases, powers] = [(i) => (i % 21) - 10, (i) => Math.floor(i / 21)].map((f) => make.view([168], "dense", f));
    const exact = Array.from({ length: 168 }, (_, i) => Number(BigInt((i % 21) - 10) ** BigInt(Math.floor(i / 21))));
    const op = { kind: "map", fn: "pow", out: make.output([168]), inputs: [bases, powers] } as const;
    expect([...(await runOp(backend, op))]).toEqual(exact);
  });

  it("gives an element the same bits wherever it lies", async () => {
    const input = make.view([23], "dense", () => between(0.1, 3));
    for (const fn of ["exp", "log", "sin", "tanh", "sigmoid"] as const) {
      const whole = await runOp(backend, { kind: "map", fn, out: make.output([23]), inputs: [input] });
      const part = { kind: "map", fn, out: make.output([7], "stepped"), inputs: [narrow(input, 0, 5, 7)] } as const;
      expect(await runOp(backend, part)).toEqual(whole.slice(5, 12));
    }
  });
});

it("gives a frame the same spectrum alone as among others", async () => {
  const make = new OpFixture();
  const frames = make.view([4, 64]);
  const spectra = (rows) =>
    runOp(backend, {
      kind: "fft",
      out: make.output([rows.shape[0], 33]),
      re: rows,
      ...make.fourierTables(64),
    });
  expect(await spectra(narrow(frames, 0, 2, 1))).toEqual((await spectra(frames)).slice(66, 99));
});

it("lets no subnormal number out of an LSTM cell whose gates are closing", async () => {
  const make = new OpFixture();
  const cells = 480;
  const gates = make.view([1, 4 * cells], "dense", (i) => [-200, 0, 1, -(i % cells) / 4][Math.floor(i / cells)]);
  for (const state of [1, 2 ** -60, 2 ** -98, 2 ** -120]) {
    const previous = make.view([1, cells], "dense", () => state);
    const out = await runOp(backend, { kind: "lstm", out: make.output([1, 2 * cells]), gates, previous });
    expect(out[0]).toBe(state < 2 ** -100 ? 0 : state / 2);
    expect([...out].filter((value) => value !== 0 && !(value >= 2 ** -100))).toEqual([]);
  }
});

it("sums ten million float32 values accurately, along and across rows", () => {
  const input = denseView(backend.allocate(4e7), [5e6, 2]);
  const out = denseView(backend.allocate(8), [2]);
  backend.borrow(input.block, "float32").fill(0.1);
  backend.run(reduce("sum", out, transpose(input)));
  expect(backend.borrow(out.block, "float32")[1] / 5e5).toBeCloseTo(1, 5);
  backend.run(reduce("sum", denseView(out.block, []), input));
  expect(backend.borrow(out.block, "float32")[0] / 1e6).toBeCloseTo(1, 5);
  backend.free(input.block);
});

it("refuses a reduction whose positions would overflow", async () => {
  const make = new OpFixture();
  const endless = { ...make.view([1, 1], "uniform"), shape: [2 ** 16, 2 ** 16] };
  await expect(runOp(backend, reduce("sum", make.output([]), endless))).rejects.toThrow(LimitError);
});

it("takes the softmax of a strided row that is longer than the workspace", async () => {
  const make = new OpFixture("float64");
  const input = make.view([1, 70001], "reversed");
  for (const log of [false, true]) {
    await checkCase(backend, { op: { kind: "softmax", out: input, input, log }, ulps: 8 });
  }
});

it("gives the same bits on any number of threads", async () => {
  const make = new OpFixture();
  const matrix = make.view([390, 256]);
  const out = make.output([390, 256]);
  const indexes = make.integers(Array.from({ length: 390 }, () => make.random.integer(390)));
  const ops = [
    { kind: "map", fn: "tanh", out, inputs: [matrix] },
    { kind: "map", fn: "exp", out: make.output([256, 390]), inputs: [transpose(matrix)] },
    reduce("sum", make.output([]), matrix),
    reduce("dot", make.output([256]), transpose(matrix), transpose(matrix)),
    reduce("argmax", make.output([], "dense", 0, "int32"), transpose(matrix)),
    { kind: "softmax", out, input: matrix, log: false },
    { kind: "copyRows", out, source: matrix, indexes },
    { kind: "uniform", out, state: make.integers([1, 2]) },
    { kind: "fft", out: make.output([390, 129]), re: matrix, ...make.fourierTables(256) },
  ] as const;
  const pool = await createWasmBackend({ threads: 3 }, { workers: { start: startNodeWorker } });
  try {
    for (const op of ops) expect(firstDifference(await runOp(pool, op), await runOp(backend, op))).toBeUndefined();
  } finally {
    pool.dispose();
  }
});
