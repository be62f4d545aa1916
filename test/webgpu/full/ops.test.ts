import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type { Backend } from "../../../src/backend/backend.js";
import { tilingFor } from "../../../src/backend/webgpu/kernels/gemm/tiling.js";
import { createEngine } from "../../../src/entries/index-node.js";
import { backendOf } from "../../../src/tensor/internal.js";
import { checkCase } from "../../support/op-check.js";
import { OpFixture } from "../../support/op-fixture.js";
import { requestDevice } from "../adapter.js";
import { WEBGPU_GROUPS } from "../groups.js";

/** Declares `suite` on a backend whose device has these limits. `rewrite` changes each shader on its way there. */
function onDevice(title, { limits = {}, rewrite = (code) => code }, suite) {
  describe(title, () => {
    let device: GPUDevice;
    let backend: Backend;
    beforeAll(async () => {
      device = await requestDevice(limits);
      const { createShaderModule } = device;
      device.createShaderModule = ({ code }) => createShaderModule.call(device, { code: rewrite(code) });
      backend = backendOf(await createEngine({ device }));
    });
    afterAll(() => device.destroy());
    suite((opCase, how?) => checkCase(backend, opCase, how));
  });
}

function testGroups(groups, check) {
  it.each(groups)("$name", async (group) => {
    let count = 0;
    for (const opCase of group.cases()) await check(opCase, count++ % 2 ? "prepare" : "run");
    expect(count).toBeGreaterThan(0);
  });
}

const make = new OpFixture();
const vectorOf = (values) => make.view([values.length], "dense", values);
const sweep = (count, valueAt) => vectorOf(Array.from({ length: count }, (_, i) => valueAt(i / (count - 1), i)));
const map = (fn, ...inputs) => ({ kind: "map", fn, out: make.output(inputs[0].shape), inputs });

/** Each kernel with k whole and in parts, on edges that are no multiple of anything. */
function testProducts(check) {
  it.each([
    [7, 37, [45, 33], "4x16", false],
    [7, 37, [701, 0, 90], "4x16", true],
    [70, 83, [45, 33], "64x64", false],
    [70, 19, [701, 0, 90], "64x64", true],
  ])("gemm of %i by %i over k of %j takes tiles of %s, in parts: %s", async (m, n, depths, tile, isInParts) => {
    const { kernel, parts } = tilingFor(m, n, depths);
    expect([kernel.tile.join("x"), parts > 1]).toEqual([tile, isInParts]);
    for (const arrangement of ["dense", "transposed"]) {
      const op = {
        kind: "gemm",
        out: make.output([m, n], arrangement, 0.5),
        a: depths.map((k) => make.view([m, k], arrangement)),
        b: depths.map((k) => make.view([k, n], arrangement)),
        alpha: 0.75,
        beta: 0.5,
        bias: make.view([n]),
        relu: true,
        scale: make.view([n]),
        offset: make.view([n]),
        residual: make.view([m, n]),
        residualScale: 0.66,
      };
      await check({ op, ulps: 8 + depths[0] / 16, scale: 4 * Math.sqrt(depths[0]) });
    }
  });
}

onDevice("the webgpu backend computes what the js backend does", {}, (check) => {
  testGroups(WEBGPU_GROUPS, check);

  it.each([
    ["exp", 2, (u) => 175.7 * u - 87],
    ["log", 2, (u, i) => (i % 2 ? 10 ** (75 * u - 37) : 0.99 + u / 50)],
    ["sin", 2, (u, i) => (i % 2 ? -(10 ** (48 * u - 10)) : (i / 2) * Math.PI)],
    ["cos", 2, (u, i) => (i % 2 ? -(10 ** (48 * u - 10)) : (i / 4) * Math.PI)],
    ["tanh", 3, (u, i) => (i % 2 ? 10 ** (60 * u - 30) : 24 * u - 12)],
    ["sigmoid", 3, (u) => 200 * u - 80],
  ])("%s is accurate over its whole range", (fn, ulps, valueAt) => check({ op: map(fn, sweep(4000, valueAt)), ulps }));

  it("pow takes bases of any size and sign", async () => {
    const [bases, exponents] = [sweep(2000, (u) => 10 ** (30 * u - 15)), sweep(2000, () => make.ordinary())];
    await check({ op: map("pow", bases, exponents), ulps: 4 });
    await check({ op: map("pow", vectorOf([-3, -3, -2, 0, 0, -2, 1]), vectorOf([2, 3, -2, 0, 2.5, 21, 1e30])) });
  });

  it("NaN and infinity pass through the functions", async () => {
    const special = vectorOf([Number.NaN, Infinity, -Infinity]);
    for (const fn of ["relu", "exp", "log", "sin", "tanh", "sigmoid"]) await check({ op: map(fn, special) });
  });

  it("comparisons and extremes know NaN, infinity and the two zeros", async () => {
    const special = [Number.NaN, Infinity, -Infinity, 0, -0, 1, -1];
    const pairs = special.flatMap((a) => special.map((b) => [a, b]));
    const [a, b] = [0, 1].map((side) => vectorOf(pairs.map((pair) => pair[side])));
    for (const fn of ["equal", "notEqual", "less", "lessEqual"]) await check({ op: map(fn, a, b) });
    const inputs = [make.view([pairs.length, 2], "dense", (i) => pairs.flat()[i])];
    for (const fn of ["argmin", "argmax"]) {
      const out = make.view([pairs.length], "dense", () => 7, "int32");
      await check({ op: { kind: "reduce", fn, out, inputs, alpha: 1, beta: 0 } });
    }
  });

  it("a sum of a million terms of one sign stays accurate", () => {
    const inputs = [make.view([1_000_000], "uniform", () => 0.1)];
    return check({ op: { kind: "reduce", fn: "sum", out: make.output([]), inputs, alpha: 1, beta: 0 }, ulps: 8 });
  });

  it.each([false, true])("softmax takes rows too long for one workgroup (log: %s)", (log) => {
    const op = { kind: "softmax", out: make.output([2, 70_000]), input: make.view([2, 70_000]), log };
    return check({ op, ulps: 8 });
  });

  // Only a device that fuses multiplying and adding could fail this.
  it("a scale is rounded before its offset is added, as in Kaldi", async () => {
    const [x, offset] = [1 + 2 ** -12, -1 - 2 ** -11];
    const [a, b] = [x, 1].map((value) => [make.view([1, 1], "dense", [value])]);
    const plain = { kind: "gemm", out: make.output([1, 1]), a, b, alpha: 1, beta: 0 };
    await check({ op: { ...plain, scale: vectorOf([x]), offset: vectorOf([offset]) } });
  });

  testProducts(check);

  it("gemm takes more taps than there are bindings", () => {
    const [a, b] = [
      [9, 3],
      [3, 5],
    ].map((shape) => Array.from({ length: 11 }, () => make.view(shape)));
    const epilogue = { bias: make.view([5]), scale: make.view([5]), offset: make.view([5]), relu: true };
    const out = make.output([9, 5], "dense", 0.5);
    const op = {
      kind: "gemm",
      out,
      a,
      b,
      alpha: 2,
      beta: 0.5,
      ...epilogue,
      residual: make.view([9, 5]),
    };
    return check({ op, ulps: 8, scale: 24 });
  });

  it.each([
    [300, "blocks of their own", () => make.view([2, 3])],
    [3000, "one block", (whole, i) => ({ ...whole, offset: whole.offset + i, shape: [2, 3], strides: [3, 1] })],
  ])("addRowsMulti takes %i sources in %s", (count, _, sourceAt) => {
    const whole = make.view([count + 5]);
    const sources = Array.from({ length: count }, (_, i) => sourceAt(whole, i));
    const starts = make.integers(Array.from({ length: count / 3 + 1 }, (_, i) => 3 * i));
    const entries = make.integers(
      sources.flatMap((_, i) => [(7 * i) % count, i % 2]),
      [count, 2],
    );
    const out = make.output([count / 3, 3]);
    return check({ op: { kind: "addRowsMulti", out, sources, starts, entries, alpha: 2, beta: 0 }, ulps: 4, scale: 4 });
  });
});

// WGSL allows its division and square root an error of a few units, which a software adapter does not make.
for (const units of [-4, 4]) {
  const rewrite = (code) => {
    const guesses = /(?<=var q = )(i32\(.*\));/g;
    expect(code.match(guesses)).toHaveLength(2);
    return code.replace(guesses, `$1 + (${units});`);
  };
  onDevice(`on a device that is ${units} units off`, { rewrite }, (check) => {
    const anySize = () => 2 ** (120 * make.random.uniform() - 60);
    const edges = [1, 2 - 2 ** -23, 1 + 2 ** -23, 4 - 2 ** -22, 3, 6, 9, 49];

    it("quotients are the nearest floats", async () => {
      await check({ op: map("div", sweep(20_000, make.ordinary), sweep(20_000, anySize)) });
      for (const edge of edges) await check({ op: map("div", vectorOf(edges), -edge) });
      await check({ op: map("div", vectorOf([3e38, 1e10, 0]), 3e38) });
    });

    it("square roots are the nearest floats", async () => {
      await check({ op: map("sqrt", sweep(20_000, anySize)) });
      await check({ op: map("sqrt", vectorOf([...edges, 0, 2 ** -126, 3.4e38])) });
    });
  });
}

// One function of each kind is enough, since splitting does not depend on it.
const SPLIT = /^(map.sub float32|reduce.(dot|argmin|max) float32|reduce.sum int32|\w+ float32)$/;

onDevice(
  "and the same when bindings hold only 16 KiB",
  { limits: { maxStorageBufferBindingSize: 2 ** 14 } },
  (check) => {
    testGroups(
      WEBGPU_GROUPS.filter(({ name }) => SPLIT.test(name)),
      check,
    );

    testProducts(check);

    it("the gathers take tables and sources longer than a binding", async () => {
      const [source, rows] = [make.view([5000, 3]), Array.from({ length: 6000 }, () => make.random.integer(5100) - 50)];
      await check({ op: { kind: "copyRows", out: make.output([6000, 3]), source, indexes: make.integers(rows) } });
      const starts = make.integers(Array.from({ length: 2001 }, (_, i) => 3 * i));
      const entries = make.integers(
        rows.flatMap((row) => [0, row]),
        [6000, 2],
      );
      const out = make.output([2000, 3], "dense", 0.5);
      const op = { kind: "addRowsMulti", out, sources: [source], starts, entries, alpha: 1, beta: 0.5 };
      await check({ op, ulps: 4, scale: 4 });
    });
  },
);
