/** int8 products: the kernels against the reference, bit for bit, and both against what the rounding allows. */

import { execFileSync } from "node:child_process";
import { afterAll, describe, expect, it } from "vitest";
import { createJsBackend } from "../../src/backend/js/backend.js";
import { createWasmBackend } from "../../src/backend/wasm/create.js";
import { narrow } from "../../src/base/layout.js";
import { createEngine } from "../../src/entries/index-node.js";
import { Int8Panels, quantizeActivations } from "../../src/ops/int8.js";
import { BLOCK_DEPTH } from "../../src/ops/int8-layout.js";
import { packedLength } from "../../src/ops/packed.js";
import { firstDifference } from "../support/bits.js";
import { OpFixture, runOp } from "../support/op-fixture.js";

const [reference, wasm] = [createJsBackend(), await createWasmBackend()];
const engines = await Promise.all([{ backend: "js" }, {}].map((options) => createEngine(options)));
afterAll(() => {
  for (const owner of [wasm, ...engines]) owner.dispose();
});

const make = new OpFixture();
const INT8 = { precision: "int8" };

async function packed(source) {
  const out = make.output([packedLength("int8", source.shape)], "dense", 0, "int32");
  const data = make.integers(await runOp(wasm, { kind: "pack", out, source, format: "int8" }));
  return { format: "int8", shape: source.shape, data };
}

// biome-ignore format: a table
it.each([
  ["one row", 1, [37], 19, "dense", "dense"],
  ["strips with rows left over", 6, [5, 0, 16], 9, "narrowed", "transposed"],
  ["a strip of three", 7, [96, 96], 24, "upsideDown", "narrowed"],
  ["several blocks", 5, [1030, 513], 11, "transposed", "dense"],
  ["several bands and tiles", 99, [6], 135, "dense", "stepped"],
  ["more blocks than can be kept", 45, Array(36).fill(1), 129, "reversed", "dense"],
  ["no k", 3, [0], 5, "dense", "dense"],
])("the kernels give the reference's bits over %s", async (_, m, ks, n, aIs, outIs) => {
  const [a, b] = [ks.map((k) => make.view([m, k], aIs)), await Promise.all(ks.map((k) => packed(make.view([k, n]))))];
  const parts = { bias: make.view([n]), relu: true, scale: make.view([n]), offset: make.view([n]) };
  const op = { kind: "gemm", out: make.view([m, n], outIs), a, b, alpha: 2, beta: 0.5, residual: make.view([m, n]), ...parts };
  expect(firstDifference(await runOp(wasm, op), await runOp(reference, op))).toBeUndefined();
});

it("a row's bits depend on neither the other rows nor the batch", async () => {
  const [a, b] = [make.view([2, 13, 70]), [await packed(make.view([70, 20]))]];
  const product = (left) => ({
    kind: "gemm",
    out: make.output(left.shape.with(-1, 20)),
    a: [left],
    b,
    alpha: 1,
    beta: 0,
  });
  const whole = await runOp(wasm, product(a));
  for (const rows of [1, 2, 3, 8]) {
    const some = await runOp(wasm, product(narrow(narrow(a, 0, 1, 1), 1, 13 - rows, rows)));
    expect(firstDifference(some, whole.subarray(-rows * 20))).toBeUndefined();
  }
});

/** The second pair is the worst case for sums in 16 bits: equal weights of either sign, by the top level. */
const PRODUCT = `(engine) => {
  const wave = (shape) => engine.tensor(new Float32Array(shape[0] * shape[1]).map((_, i) => (i * i) % 1009 - 400), { shape });
  const pairs = [[wave, wave([601, 150])], [(shape) => engine.ones(shape), engine.ones([601, 1]).mul(wave([1, 150]))]];
  return pairs.flatMap(([left, right]) => {
    const weights = right.pack({ precision: "int8" });
    return [1, 7, 160].flatMap((rows) => [...left([rows, 601]).matmul(weights).toTypedArray()]);
  }).join();
}`;

it.each([
  ["at the limit are kept", [127, 127, -127, -127, 4, 0, -4, 0], true],
  ["past it are rounded again", [127, 127, 0, 0, 5, 0, 0, 0], false],
  ["past it below zero, likewise", [0, 0, -128, -128, 0, 0, -3, 0], false],
])("integers from a file whose groups are %s", (_, last, isKept) => {
  // They come at the end of the second block.
  const integers = Int8Array.from([...new Array(BLOCK_DEPTH).fill(9), ...last]);
  const k = integers.length;
  const panels = new Int8Panels(new Int32Array(packedLength("int8", [k, 1])), k);
  panels.setColumn(0, integers, 0.5);
  const weightAt = (i) => panels.addProduct(0, quantizeActivations(new Float32Array(k).fill(127, i, i + 1)), 0) / 127;
  const errors = Array.from(integers, (integer, i) => Math.abs(weightAt(i) / 0.5 - integer));
  expect(Math.max(...errors) === 0).toBe(isKept);
  expect(Math.max(...errors)).toBeLessThan(0.51);
});

it("threads and relaxed SIMD change no bit", () => {
  const script = `
    import { createEngine } from "stridewise";
    import { enableRelaxedSimd } from "stridewise/node";
    enableRelaxedSimd();
    const engines = await Promise.all([{ strict: true }, {}, { threads: 2 }].map((options) => createEngine(options)));
    console.log(engines.map(({ info }) => info.kernels).join(), new Set(engines.map(${PRODUCT})).size);`;
  const output = execFileSync(process.execPath, ["--input-type=module", "--eval", script], { encoding: "utf8" });
  expect(output).toBe("simd,relaxed-simd,relaxed-simd 1\n");
});

describe.each(engines)("matmul on $info.backend", (engine) => {
  const product = (a, b) => engine.tensor(a).matmul(engine.tensor(b).pack(INT8)).toArray();

  it("is within 2% of float32, whatever the scale of each row and column", () => {
    const sizes = (shape) => engine.uniform(shape, { low: -25, high: 25 }).exp();
    const [rows, columns] = [sizes([9, 1]), sizes([1, 30])];
    const [a, b] = [engine.normal([9, 600]), engine.normal([600, 30])];
    const [exact, rounded] = [a.matmul(b), a.mul(rows).matmul(b.mul(columns).pack(INT8)).div(rows).div(columns)];
    const error = rounded.sub(exact).norm().item() / exact.norm().item();
    expect(error).toBeGreaterThan(0.005);
    expect(error).toBeLessThan(0.02);
  });

  it("does not overflow where 32-bit sums would", () => {
    const k = 140_000;
    const sum = engine
      .ones([k])
      .matmul(engine.ones([k, 1]).pack(INT8))
      .item();
    expect(sum / k).toBeCloseTo(1, 5);
  });

  it.each([Number.NaN, Infinity, -Infinity])("turns %d into NaN, in its own row or column", (bad) => {
    // biome-ignore format: matrices
    const out = product([[0, 0], [1, bad], [0, 127]], [[127, bad, 0], [127, 1, 0]]);
    // biome-ignore format: a matrix
    expect(out).toEqual([[0, Number.NaN, 0], [Number.NaN, Number.NaN, Number.NaN], [127 * 127, Number.NaN, 0]]);
  });

  it("takes the largest and the smallest floats", () => {
    // biome-ignore format: matrices
    const [[large], [small]] = product([[3e38, -3e38], [1e-44, 0]], [[0.25], [-0.25]]);
    expect(large / 1.5e38).toBeCloseTo(1, 1);
    expect(small).toBe(0);
  });

  it("takes a quarter of the memory, and says what it is", () => {
    const matrix = engine.ones([512, 64], { dtype: "int32" });
    const before = engine.memory().liveBytes;
    const weights = matrix.pack(INT8);
    expect((engine.memory().liveBytes - before) / (4 * matrix.size)).toBeCloseTo(0.25, 2);
    expect([weights.dtype, `${weights}`]).toEqual(["float32", "PackedWeights int8 [512, 64]"]);
    expect(() => engine.ones([512], { dtype: "float64" }).matmul(weights)).toThrow(/Cast the left side to float32/);
    expect(() => matrix.pack({ precision: "int4" })).toThrow(/precision must be "float32" or "int8", not "int4"/);
  });
});
