/** The worked examples of Torch, ND4J and CuVector, and the cases that other libraries got wrong. */

import { expect, test } from "vitest";
import { readVector, writeVector } from "../../src/io/kaldi/object.js";
import { replicate } from "../../src/tensor/index.js";
import { ALL_ENGINES, CPU_ENGINES, counting, expectFlat, expectValues, onEngines } from "./engines.js";

onEngines(ALL_ENGINES, (engine) => {
  const t = (data, options?) => engine().tensor(data, options);

  test("replicate starts columns where the Lua code does, or packs them", async () => {
    await expectFlat(replicate(engine().arange(11), 2).t(), [0, 1, 2, 3, 4, 6, 7, 8, 9, 10]);
    await expectFlat(replicate(engine().arange(11), 2, { packed: true }), [0, 5, 1, 6, 2, 7, 3, 8, 4, 9]);
    expect(replicate(engine().arange(2), 3).shape).toEqual([0, 3]);
    expect(replicate(counting(engine(), 7, 4), 2).shape).toEqual([3, 2, 4]);
  });

  test("the test batch repeats a resized column without copying", async () => {
    const column = t([1, 2, 3, 4]).resize([4, 1]);
    const batch = column.expand([4, 4]);
    await expectValues(
      batch,
      [1, 2, 3, 4].map((value) => new Array(4).fill(value)),
    );
    expect(batch.strides).toEqual([1, 0]);
    expect(batch.sharesMemory(column)).toBe(true);
  });

  test("a row of the two moons exports only itself", async () => {
    const e = engine();
    const angles = e.linspace(0, Math.PI, 50);
    const moons = (wave) => e.concat([wave, wave.mul(-1).add(1)]);
    const points = e.vstack([moons(angles.cos()), moons(angles.sin())]);
    const outer = Array.from({ length: 50 }, (_, i) => Math.cos((i * Math.PI) / 49));
    expect(points.shape).toEqual([2, 100]);
    await expectValues(points.select(0, 0), [...outer, ...outer.map((x) => 1 - x)], 1e-6);
    await expectValues(e.hstack([e.zeros([50]), e.ones([50])]).sum(), 50);
  });

  test("export is in logical order", async () => {
    const product = t([10, 20, 30, 40, 50, 60], { shape: [2, 3] }).matmul(counting(engine(), 3, 2).add(1));
    await expectFlat(product, [220, 280, 490, 640]);
    await expectFlat(product.t(), [220, 490, 280, 640]);
    await expectValues(t(new Float32Array([1, 2, 3, 4]).subarray(1, 3)), [2, 3]);
  });

  test("products read and write views", async () => {
    const x = counting(engine(), 3, 3);
    await expectFlat(x.t().matmul(x), [45, 54, 63, 54, 66, 78, 63, 78, 93]);
    await expectValues(t([[1, 2]]).matmul(t([[3], [4]]).expand([2, 2])), [[11, 11]]);
    const frame = engine().full([2, 4], -1);
    const small = counting(engine(), 2, 2);
    small.matmul(small, { out: frame.slice(1, 1, 4, 2) });
    await expectFlat(frame, [-1, 2, -1, 3, -1, 6, -1, 11]);
    await expectFlat(small.matmul(small, { out: small, beta: 1 }), [2, 4, 8, 14]);
    expect(() => engine().ones([3, 1]).matmul(x)).toThrow(/\[3, 1\] by \[3, 3\]/);
  });

  test("large inputs do not overflow", async () => {
    await expectValues(t([10000, 10001, 10002, 10003]).softmax(), [0.0320586, 0.0871443, 0.2368828, 0.6439143], 1e-6);
    await expectValues(t([-781.1664, 890.2518]).logSoftmax(), [-1671.4182, 0], 1e-6);
    await expectValues(t(1000).tanh(), 1);
    await expectValues(t([3e3, -4e3]).norm({ p: 20 }), 4000 * (1 + 0.75 ** 20) ** 0.05, 1e-6);
  });

  test("the mean of integers is not an integer", () => expectValues(t([1, 2, 3, 4], { dtype: "int32" }).mean(), 2.5));

  test("CuVector's copies and bounds", async () => {
    const m = counting(engine(), 2, 3).add(1);
    await expectValues(m.pick([2, 0]), [3, 4]);
    await expectValues(m.slice(0, undefined, undefined, -1).pick([1, -1, 0], { axis: 0 }), [1, 0, 6]);
    await expectValues(m.diagonal(1), [2, 6]);
    const v = t([1, 4, 2]);
    await expectValues(v.copyFrom(v), [1, 4, 2]);
    await expectValues(v.maximum(2), [2, 4, 2]);
    await expectValues(v.less(2).countNonzero(), 1);
    await expectValues(v.clamp(1.5, 3), [1.5, 3, 2]);
    await expectValues(v.replace(4, 7), [1, 7, 2]);
    await expectValues(v.reciprocal(), [1, 0.25, 0.5]);
    await expectValues(engine().stack([0, 1, 2, Infinity].map((p) => v.norm({ p }))), [3, 7, Math.sqrt(21), 4], 1e-6);
    await expectValues(t(readVector(writeVector(await v.read()))), [1, 4, 2]);
  });

  test("packed symmetric and triangular matrices", async () => {
    const symmetric = engine().symmetric(t([1, 2, 3, 4, 5, 6]));
    const triangular = engine().triangular(symmetric.toDense());
    await expectFlat(symmetric.toDense(), [1, 2, 4, 2, 3, 5, 4, 5, 6]);
    await expectValues(triangular.elements(), [1, 2, 3, 4, 5, 6]);
    await expectValues(triangular.diagonal(), [1, 3, 6]);
    const v = t([1, 1, 1]);
    await expectValues(symmetric.matmul(v, { alpha: 2, beta: 1, out: v.clone() }), [15, 21, 31]);
    await expectValues(triangular.matmul(v, { transpose: true }), [7, 8, 6]);
    await expectValues(triangular.matmul(v, { out: v }), [1, 5, 15]);
  });

  test.each([0, 1, 2, 3, 9])("a triangle of order %i unpacks, into any view", async (order) => {
    const source = counting(engine(), order, order, { dtype: "int32" });
    const cells = Array.from({ length: order * order }, (_, at) => [Math.floor(at / order), at % order]);
    const mirrored = cells.map(([i, j]) => Math.max(i, j) * order + Math.min(i, j));
    const lower = cells.map(([i, j]) => (j <= i ? i * order + j : 0));
    await expectFlat(engine().symmetric(source).toDense(), mirrored);
    const out = engine().ones([order, order]).t();
    await expectFlat(engine().triangular(source).toDense({ out }), lower);
  });

  test.each(["every", "some", "repeated"])("copyToRowsMulti scatters to %s rows, in any order", async (rows) => {
    const count = 40;
    const place = (i) => (i * 17 + (i % 2) * 20) % (rows === "repeated" ? 7 : count);
    const places = Array.from({ length: count }, (_, i) => (rows === "some" && i % 3 === 0 ? -1 : place(i)));
    const pairs = places.map((at) => (at < 0 ? [-1, -1] : [at % 2, at >> 1]));
    const expected = Array.from({ length: count }, (_, at) => places.lastIndexOf(at));
    const [apart, joined] = [[0, 1].map(() => engine().full([count / 2, 1], -1)), engine().full([count / 2, 2], -1)];
    for (const targets of [apart, joined.split(2, { axis: 1 })]) {
      counting(engine(), count, 1).copyToRowsMulti(targets, pairs);
      await expectFlat(engine().hstack(targets), expected);
    }
  });

  test("packed weights multiply as the matrix did when it was packed", async () => {
    const weights = counting(engine(), 11, 5).t();
    const packed = weights.pack();
    const inputs = [[5], [3, 5], [2, 3, 5]].map((shape) => engine().uniform(shape, { seed: 1, high: 9 }).floor());
    const expected = await Promise.all(inputs.map((x) => x.matmul(weights).read()));
    weights.fill(0);
    for (const [i, x] of inputs.entries()) expect(await x.matmul(packed).read()).toEqual(expected[i]);
    expect(() => weights.matmul(packed)).toThrow(/\[5, 11\] by \[5, 11\]/);
  });

  test("creation", async () => {
    const e = engine();
    await expectFlat(e.eye(2), [1, 0, 0, 1]);
    await expectValues(e.arange(5, 0, -2, { dtype: "int32" }), [5, 3, 1]);
    await expectValues(e.arange(1, 1.3, 0.1), [1, 1.1, 1.2], 1e-7);
    await expectValues(t({ rows: 1, cols: 2, data: new Float32Array([1, 2]) }), [[1, 2]]);
    await expectValues(t({ shape: [2, 1], data: new Int32Array([1, 2]) }), [[1], [2]]);
    await expectValues(t(counting(e, 2, 2).t(), { shape: [4] }), [0, 2, 1, 3]);
    const normal = e.normal([10_000], { seed: 7, mean: 3, std: 2 });
    await expectValues(e.stack([normal.mean(), normal.variance()]), [3, 4], 0.05);
    expect(await e.uniform([9], { seed: 1 }).read()).toEqual(await e.uniform([9], { seed: 1 }).read());
    expect(await e.uniform([9], { seed: 1 }).read()).not.toEqual(await e.uniform([9], { seed: 2 }).read());
  });

  test("the row family", async () => {
    const source = counting(engine(), 3, 2);
    const other = source.add(10);
    const ones = () => engine().ones([3, 2]);
    const pairs = [
      [1, 2],
      [-1, -1],
      [0, 1],
    ];
    await expectFlat(ones().copyRows(source, [2, -1, 2]), [4, 5, 0, 0, 4, 5]);
    await expectFlat(ones().addRows(source, [2, -1, 0], { alpha: 2 }), [9, 11, 1, 1, 1, 3]);
    await expectFlat(ones().copyRowsMulti([source, other], pairs), [14, 15, 0, 0, 2, 3]);
    await expectFlat(ones().addRowsMulti([source, other], new Int32Array(pairs.flat())), [15, 16, 1, 1, 3, 4]);
    await expectFlat(
      ones().addRowRanges(source, [
        [0, 3],
        [-1, -1],
        [1, 2],
      ]),
      [7, 10, 1, 1, 3, 4],
    );
    await expectFlat(ones().copyCols(source, [1, -1]), [1, 0, 3, 0, 5, 0]);
    await expectFlat(ones().addCols(source, [-1, 0]), [1, 1, 1, 3, 1, 5]);
    await expectFlat(
      ones().sumColumnRanges(source, [
        [0, 2],
        [1, 1],
      ]),
      [1, 0, 5, 0, 9, 0],
    );
    const targets = [ones(), ones()];
    source.copyToRowsMulti(targets, [
      [1, 2],
      [1, 0],
      [1, 0],
    ]);
    source.addToRowsMulti(
      targets,
      [
        [0, 1],
        [-1, -1],
        [0, 1],
      ],
      { alpha: 2 },
    );
    await expectFlat(engine().vstack(targets), [1, 1, 9, 13, 1, 1, 4, 5, 1, 1, 0, 1]);
    await expectFlat(source.copyRows(source, [1, 2, 0]), [2, 3, 4, 5, 0, 1]);
    await expectFlat(
      source.copyToRowsMulti(
        [source],
        [
          [0, 1],
          [0, 2],
          [0, 0],
        ],
      ),
      [0, 1, 2, 3, 4, 5],
    );
  });
});

onEngines(CPU_ENGINES, (engine) => {
  const t = (data, options?) => engine().tensor(data, options);

  test("NaN and infinity", async () => {
    const ones = engine().ones([5, 5]);
    await expectFlat(ones.matmul(ones, { out: engine().full([5, 5], NaN) }), new Array(25).fill(5));
    await expectValues(t([2, NaN, 2]).max(), NaN);
    await expectValues(t([NaN, 1]).replace(NaN, 0), [0, 1]);
    expect([t([]).max().item(), t([]).min().item(), t([]).mean().item()]).toEqual([-Infinity, Infinity, NaN]);
    expect([t([0, 0]).norm({ p: 3 }).item(), t([Infinity, 1]).norm({ p: 3 }).item()]).toEqual([0, Infinity]);
  });

  test("type promotion", () => {
    const [i, f, d] = ["int32", "float32", "float64"].map((dtype) => t([3], { dtype }));
    const results = [i.add(1), i.clamp(0, Infinity), i.add(0.5), i.div(i), i.add(f), f.add(d), f.argmax()];
    expect(results.map(({ dtype }) => dtype)).toEqual([
      "int32",
      "int32",
      "float32",
      "float32",
      "float32",
      "float64",
      "int32",
    ]);
    expect(
      t([2 ** 31 - 1, 1], { dtype: "int32" })
        .sum({ out: t(0, { dtype: "float64" }) })
        .item(),
    ).toBe(2 ** 31);
    expect(
      engine()
        .where(t([1e-60], { dtype: "float64" }), f, 0)
        .item(),
    ).toBe(3);
    expect(t([-2.7, 1e20]).cast("int32").toArray()).toEqual([-2, 2 ** 31 - 1]);
  });

  test("integers are compared with floats exactly", async () => {
    const large = t([2 ** 31 - 1, 2 ** 24 + 1], { dtype: "int32" });
    await expectValues(large.less(2 ** 31), [1, 1]);
    await expectValues(large.greater(2 ** 24 + 0.5), [1, 1]);
    await expectValues(large.cast("float32").equal(large), [0, 0]);
    await expectValues(large.lessEqual(t(2 ** 24), { out: large }), [0, 0]);
  });

  test("linspace spans the whole of float64", () =>
    expectValues(engine().linspace(-1e308, 1e308, 3, { dtype: "float64" }), [-1e308, 0, 1e308]));

  test("sums stay accurate over ten million elements", () => {
    using tenths = engine().full([1e7], 0.1);
    expect(Math.abs(tenths.sum().item() / (1e7 * Math.fround(0.1)) - 1)).toBeLessThan(1e-6);
  });
});
