/** The js backend judges the others, so it is held to known values and to independent definitions. */

import { describe, expect, it } from "vitest";
import { createJsBackend } from "../../src/backend/js/backend.js";
import { OutOfMemoryError } from "../../src/base/errors.js";
import { transpose } from "../../src/base/layout.js";
import { uniformAt } from "../../src/base/random.js";
import { packedLength } from "../../src/ops/packed.js";
import { useExtensions } from "../support/extensions.js";
import { ARRANGEMENTS, OpFixture, offsetsOf, runOp, WRITABLE } from "../support/op-fixture.js";

useExtensions();

const make = new OpFixture();
const ints = new OpFixture("int32");
const run = async (op) => [...(await runOp(createJsBackend(), op))];
const vector = (values, fixture = make) => fixture.view([values.length], "dense", values);
const matrix = (rows) => make.view([rows.length, rows[0].length], "narrowed", rows.flat());
const valuesOf = (view) => Array.from(offsetsOf(view), (at) => view.block.data[at] as number);
const near = (values, digits = 5) => values.map((value) => expect.closeTo(value, digits));

describe("map", () => {
  const map = (fn, inputs, fixture = make) =>
    run({ kind: "map", fn, out: fixture.output([inputs[0].length]), inputs: inputs.map((x) => vector(x, fixture)) });

  // biome-ignore format: a table
  it.each([
    ["neg", [[1, -2]], [-1, 2]],
    ["abs", [[1, -2]], [1, 2]],
    ["relu", [[1, -2, NaN]], [1, 0, NaN]],
    ["floor", [[1.5, -1.5]], [1, -2]],
    ["sqrt", [[9, -1]], [3, NaN]],
    ["exp", [[1, -Infinity]], near([Math.E, 0])],
    ["log", [[Math.E, 1]], near([1, 0])],
    ["sin", [[Math.PI / 6]], near([0.5])],
    ["cos", [[Math.PI / 3]], near([0.5])],
    ["tanh", [[1000, Math.LN2]], near([1, 0.6])],
    ["sigmoid", [[-1000, Math.log(3), -Math.log(3), 1000]], near([0, 0.75, 0.25, 1])],
    ["add", [[6], [3]], [9]],
    ["sub", [[6], [4]], [2]],
    ["mul", [[6], [3]], [18]],
    ["div", [[6], [3]], [2]],
    ["pow", [[-2, 4], [3, -0.5]], [-8, 0.5]],
    ["min", [[1, NaN], [2, 2]], [1, NaN]],
    ["max", [[1, 1], [2, NaN]], [2, NaN]],
    ["equal", [[1, 2, NaN], [2, 2, NaN]], [0, 1, 0]],
    ["notEqual", [[1, 2, NaN], [2, 2, NaN]], [1, 0, 1]],
    ["less", [[1, 2, 3], [2, 2, 2]], [1, 0, 0]],
    ["lessEqual", [[1, 2, 3], [2, 2, 2]], [1, 1, 0]],
    ["sigmoidGradient", [[0.25], [16]], [3]],
    ["tanhGradient", [[0.5], [8]], [6]],
    ["mulAdd", [[2], [3], [4]], [10]],
    ["where", [[0, -1], [5, 5], [7, 7]], [7, 5]],
    ["clamp", [[0, 2, 9], [1, 1, 1], [3, 3, 3]], [1, 2, 3]],
  ])("%s", async (fn, inputs, expected) => {
    expect(await map(fn, inputs)).toEqual(expected);
  });

  it("gives the erf of C's library", async () => {
    const [x, expected] = [
      [1e-9, 0.5, 0.999, 1, -1.5, 3, 5.5],
      [
        1.1283791670955127e-9, 0.5204998778130465, 0.8422852702064969, 0.8427007929497149, -0.9661051464753108,
        0.9999779095030014, 0.9999999999999927,
      ],
    ];
    const actual = await map("erf", [x], new OpFixture("float64"));
    expect(actual.map((value, i) => value / expected[i])).toEqual(
      near(
        x.map(() => 1),
        15,
      ),
    );
  });

  it("wraps integer arithmetic and saturates conversions", async () => {
    expect(await map("mul", [[2 ** 31 - 1], [2 ** 31 - 1]], ints)).toEqual([1]);
    expect(await map("add", [[2 ** 31 - 1], [1]], ints)).toEqual([-(2 ** 31)]);
    const copy = { kind: "map", fn: "copy", out: ints.output([4]), inputs: [vector([-1.9, 3e9, -Infinity, NaN])] };
    expect(await run(copy)).toEqual([-1, 2 ** 31 - 1, -(2 ** 31), 0]);
  });

  it("follows any strides", async () => {
    for (const [i, arrangement] of ARRANGEMENTS.entries()) {
      const input = make.view([2, 3, 1030], arrangement);
      const out = make.output(input.shape, WRITABLE[(i + 1) % WRITABLE.length]);
      const doubled = await run({ kind: "map", fn: "mul", out, inputs: [input, 2] });
      expect(doubled.join()).toBe(
        valuesOf(input)
          .map((x) => 2 * x)
          .join(),
      );
    }
  });
});

describe("reduce", () => {
  const reduce = (fn, out, inputs, scaling = {}) =>
    run({ kind: "reduce", fn, out, inputs, alpha: 1, beta: 0, ...scaling });
  const a = matrix([
    [3, 1, 1],
    [-2, 5, 5],
  ]);

  it("gives known values", async () => {
    expect(await reduce("sum", make.output([3]), [transpose(a)])).toEqual([1, 6, 6]);
    expect(await reduce("dot", vector([1, 2]), [a, a], { alpha: 2, beta: 10 })).toEqual([32, 128]);
    expect(await reduce("squaredDistance", make.output([]), [vector([1, 2]), vector([4, 6])])).toEqual([25]);
    expect(await reduce("min", make.output([2]), [a])).toEqual([1, -2]);
    expect(await reduce("max", make.output([]), [vector([2, NaN, 2])])).toEqual([NaN]);
    expect(await reduce("argmin", ints.output([2]), [a])).toEqual([1, 0]);
    expect(await reduce("argmax", ints.output([]), [transpose(a)])).toEqual([3]);
    expect(await reduce("argmax", ints.output([]), [vector([9, NaN, 10, NaN])])).toEqual([1]);
  });

  it("gives the identity over no elements", async () => {
    expect(await reduce("max", make.output([]), [vector([])])).toEqual([-Infinity]);
    expect(await reduce("min", ints.output([]), [vector([], ints)])).toEqual([2 ** 31 - 1]);
    expect(await reduce("argmin", ints.output([]), [vector([])])).toEqual([-1]);
  });
});

it("multiplies, with plain or packed weights and every fused part", async () => {
  const a = [
    matrix([
      [10, 20, 30],
      [40, 50, 60],
    ]),
  ];
  const b = matrix([
    [1, 2],
    [3, 4],
    [5, 6],
  ]);
  const product = { kind: "gemm", out: make.output([2, 2]), a, b: [b], alpha: 1, beta: 0 };
  expect(await run(product)).toEqual([220, 280, 490, 640]);

  const shape = [packedLength("float32", b.shape)];
  const panels = await run({ kind: "pack", out: make.output(shape), source: b, format: "float32" });
  expect(panels.slice(0, 10)).toEqual([1, 2, 0, 0, 0, 0, 0, 0, 3, 4]);
  const packed = { format: "float32", shape: b.shape, data: make.view(shape, "dense", panels) };
  const fused = {
    ...product,
    ...{
      out: matrix([
        [1, 2],
        [3, 4],
      ]),
      a: [a[0], a[0]],
      b: [packed, packed],
      alpha: 0.5,
      beta: 10,
    },
    ...{ bias: vector([-300, 0]), relu: true, scale: vector([2, -1]), offset: vector([1, 2]) },
    ...{
      residual: matrix([
        [2, 4],
        [6, 8],
      ]),
      residualScale: 0.5,
    },
  };
  expect(await run(fused)).toEqual([2, -296, 444, -674]);
});

it("computes softmax without overflow", async () => {
  const softmax = (row, log) => run({ kind: "softmax", out: make.output([1, row.length]), input: matrix([row]), log });
  expect(await softmax([10000, 10001, 10002, 10003], false)).toEqual(
    near([0.0320586, 0.0871443, 0.2368828, 0.6439143], 6),
  );
  expect(await softmax([-781.1664, 890.2518], true)).toEqual(near([-1671.4182, 0], 3));
});

it("gathers rows, and ignores those that do not exist", async () => {
  const source = matrix([
    [1, 2],
    [3, 4],
  ]);
  const indexes = make.integers([1, -1, 2]);
  expect(await run({ kind: "copyRows", out: make.output([3, 2]), source, indexes })).toEqual([3, 4, 0, 0, 0, 0]);

  const tables = { starts: make.integers([-5, 2, 99]), entries: make.integers([0, 1, 1, 0, 2, 0, 1, 1], [4, 2]) };
  const sources = [source, matrix([[10, 20]])];
  const op = {
    kind: "addRowsMulti",
    out: matrix([
      [1, 1],
      [2, 2],
    ]),
    sources,
    ...tables,
    alpha: 2,
    beta: 100,
  };
  expect(await run(op)).toEqual([126, 148, 200, 200]);
});

describe("the LSTM cell", () => {
  const extras = { peepholes: matrix([[0.3], [-0.7], [0.9]]), masks: matrix([[1.25, 0.5, 2]]) };
  const inputsOf = (x) => ({ gates: matrix([x.slice(0, 4)]), previous: matrix([x.slice(4)]), ...extras });
  const forward = (x) => run({ kind: "lstm", out: make.output([1, 2]), ...inputsOf(x) });

  it("gives known values", async () => {
    // The gates cancel their peepholes, so that each sigmoid is a half; tanh(ln 2) is 0.6.
    const c = 0.5 * 0.5 * 2 + 0.5 * 1.25 * 0.6;
    expect(await forward([-0.6, 1.4, Math.LN2, -0.9 * c, 2])).toEqual(near([c, Math.tanh(c)]));
    expect(await forward([0, 0, 0, 0, 1e-31])).toEqual([0, 0]);
  });

  it("has the gradient of finite differences", async () => {
    const x = [0.4, -0.2, 0.8, 0.1, -1.1];
    const outputDeriv = matrix([[0.7, -1.3]]);
    const loss = async (i, step) => {
      const [c, m] = await forward(x.with(i, x[i] + step));
      return 0.7 * c - 1.3 * m;
    };
    const slopes = await Promise.all(x.map(async (_, i) => ((await loss(i, 0.005)) - (await loss(i, -0.005))) / 0.01));
    const gradient = await run({ kind: "lstmGradient", out: make.output([1, 5]), ...inputsOf(x), outputDeriv });
    expect(gradient).toEqual(near(slopes, 4));
  });
});

it("draws the numbers of uniformAt", async () => {
  const drawn = await run({ kind: "uniform", out: make.output([2]), state: make.integers([7, 40]) });
  expect(drawn).toEqual([uniformAt(7, 40), uniformAt(7, 41)]);
});

it.each([16, 60])("has the power spectrum of a direct transform of length %i", async (n) => {
  const frames = make.view([1, n]);
  const part = (k, wave) => valuesOf(frames).reduce((sum, x, t) => sum + x * wave((2 * Math.PI * k * t) / n), 0);
  const direct = Array.from({ length: n / 2 + 1 }, (_, k) => part(k, Math.cos) ** 2 + part(k, Math.sin) ** 2);
  const out = make.output([1, n / 2 + 1]);
  expect(await run({ kind: "fft", out, re: frames, ...make.fourierTables(n) })).toEqual(near(direct, 3));
});

it("counts memory, and works on after running out", () => {
  const backend = createJsBackend({ maxMemoryBytes: 100 });
  const block = backend.allocate(80);
  expect(() => backend.allocate(24)).toThrow(OutOfMemoryError);
  backend.free(block);
  backend.allocate(24);
  expect(backend.memory()).toMatchObject({ liveBytes: 24, peakBytes: 80 });
  expect(() => createJsBackend().allocate(2 ** 60)).toThrow(OutOfMemoryError);
});
