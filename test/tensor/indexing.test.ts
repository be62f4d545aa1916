/** What the recorded answers of NumPy leave out: errors, overlaps, `out`, and views that repeat elements. */

import { expect, test } from "vitest";
import { ArgumentError, OutOfMemoryError, ShapeError, UnsupportedError } from "../../src/base/errors.js";
import { ALL_ENGINES, checkedEngine, counting, expectValues, gpuLikeEngine, onEngines } from "./engines.js";

const integers = (engine, values) => engine.tensor(values, { dtype: "int32" });

onEngines(ALL_ENGINES, (engine) => {
  test.each([3, -4])("an index of %i is an error that has written nothing", async (bad) => {
    const [target, out] = [counting(engine(), 3, 2), engine().ones([2, 2])];
    const indexes = integers(engine(), [0, bad]);
    const calls = [
      () => target.put(indexes, 9, { axis: 0 }),
      () => target.scatter([indexes, integers(engine(), [1, 1])], 9, { accumulate: true }),
      () => target.take(indexes, { axis: 0, out }),
    ];
    for (const call of calls) {
      await expect(async () => call().read()).rejects.toThrow(`holds ${bad}, where each must be from -3 to 2`);
    }
    expect(() => target.put([0, bad], 9, { axis: 0 })).toThrow(`put: index 1 must be an integer from -3 to 2`);
    // biome-ignore format: nested rows
    await expectValues(engine().vstack([target, out]), [[0, 1], [2, 3], [4, 5], [1, 1], [1, 1]]);
  });

  test("an empty axis has no index, and a bin is never negative", async () => {
    const empty = engine().zeros([0, 2]);
    await expect(async () => empty.take(integers(engine(), [0]), { axis: 0 }).read()).rejects.toThrow(/nothing to/);
    await expect(async () => integers(engine(), [-1]).bincount({ length: 2 }).read()).rejects.toThrow(/from 0 to 1/);
  });

  test("bincount adds up many float32 weights without drift", async () => {
    const bins = engine().ones([20_000], { dtype: "int32" });
    await expectValues(bins.bincount({ length: 3, weights: engine().full([20_000], 0.1) }), [0, 2000, 0], 1e-5);
  });

  test("what is read may lie in what is written", async () => {
    const x = integers(engine(), [2, 0, 1]);
    await expectValues(x.take(x, { out: x }), [1, 2, 0]);
    await expectValues(x.put(x, x.flip()), [1, 0, 2]);
    await expectValues(x.sort({ descending: true, out: x }), [2, 1, 0]);
    await expectValues(x.roll(1, { out: x }), [0, 2, 1]);
    await expectValues(x.argsort({ out: x.flip() }), [0, 2, 1]);
    await expectValues(x.narrow(0, 0, 2).pad([1, 0], { mode: "wrap", out: x }), [2, 1, 2]);
    const square = counting(engine(), 2, 2);
    await expectValues(engine().einsum("ij,jk->ki", square, square, { out: square }).flatten(), [2, 6, 3, 11]);
    await expectValues(square.select(1, 0).put([1, 0], square.select(1, 1)), [11, 6]);
  });

  test("views that repeat elements can be read by index", async () => {
    const x = engine().arange(4);
    await expectValues(x.expand([3, 4]).take([2, 0], { axis: 0 }).flatten(), [0, 1, 2, 3, 0, 1, 2, 3]);
    await expectValues(x.expand([2, 4]).take([3, 1], { axis: 1 }).flatten(), [3, 1, 3, 1]);
    await expectValues(x.unfold(0, 3).take([1, 0], { axis: 0 }).flatten(), [1, 2, 3, 0, 1, 2]);
  });

  test("one position of a cache is written without a copy of it", async () => {
    const cache = engine().zeros([2, 3, 500, 4]);
    const [position, row] = [integers(engine(), 7), engine().ones([2, 3, 4])];
    const { liveBytes, peakBytes } = engine().memory();
    cache.narrow(2, 0, 9).put(position, row, { axis: 2 });
    expect(engine().memory().peakBytes).toBeLessThanOrEqual(Math.max(peakBytes, liveBytes + 200));
    await expectValues(engine().stack([cache.sum(), cache.select(2, 7).sum()]), [24, 24]);
  });

  test("a compiled function writes at the position that each call gives it", async () => {
    const write = engine().compile((cache, position, row) => cache.put(position, row, { axis: 1 }).sum());
    const cache = engine().zeros([2, 3]);
    write(cache, integers(engine(), 0), engine().tensor([1, 2]));
    await expectValues(write(cache, integers(engine(), -1), engine().tensor([3, 4])), 10);
    await expectValues(cache.flatten(), [1, 0, 3, 2, 0, 4]);
  });

  test("numbers from the host are compared as the tensor holds them", async () => {
    await expectValues(engine().tensor([0.1, 0.2]).isin([0.1]), [1, 0]);
    const large = integers(engine(), [1, 2 ** 24, 2 ** 24 + 1]);
    await expectValues(large.isin([2 ** 24 + 1]), [0, 0, 1]);
    await expectValues(large.searchSorted(1.5), 1);
  });
});

test.each([
  [(x) => x.take([0]), ArgumentError, "needs an axis"],
  [(x) => x.take([0.5], { axis: 0 }), ArgumentError, "must be an int32"],
  [(x) => x.take(x, { axis: 0 }), ArgumentError, 'cast("int32")'],
  [(x) => x.takeAlongAxis([0, 1]), ShapeError, "do not match"],
  [(x) => x.gather([0, 0, 0]), ShapeError, "1 to 2 axes"],
  [(x) => x.put([0], x, { axis: 0 }), ShapeError, "does not broadcast"],
  [(x) => x.cast("int32").put(0, 0.5, { axis: 0 }), ArgumentError, "int32 tensor"],
  [(x) => x.select(0, 0).maskedFill(x, 0), ShapeError, "does not broadcast"],
  [(x) => x.maskedSelect(x.t()), ShapeError, "first axes"],
  [(x) => x.searchSorted(1), ShapeError, "needs a vector"],
  [(x) => x.quantile(50), ArgumentError, "from 0 to 1"],
  [(x) => x.pad([[1, 1]]), ShapeError, "for each axis"],
  [(x) => x.pad(-1), ArgumentError, "at least 0"],
  [(x) => x.narrow(0, 0, 0).pad(1, { mode: "edge" }), ShapeError, "is empty"],
  [(x) => x.repeat([1, 2], { axis: 1 }), ShapeError, "one count or 3"],
  [(x, engine) => engine.einsum("ij,jk", x, x), ShapeError, "j has length 3, but 2"],
  [(x, engine) => engine.einsum("ii", x), ShapeError, "i has length 2, but 3"],
  [(x, engine) => engine.einsum("i", x), ShapeError, "does not name the axes"],
  [(x, engine) => engine.einsum("ij->k", x), ArgumentError, "in no operand"],
  [(x, engine) => engine.einsum("ij->ii", x), ArgumentError, "twice"],
  [(x, engine) => engine.einsum("...i->i", x), ArgumentError, 'needs "..."'],
  [(x, engine) => engine.einsum("i1", x), ArgumentError, "is not like"],
  [(x, engine) => engine.tensordot(x, x, { axes: 1 }), ShapeError, "do not pair up"],
  [(x) => x.nonzero(), UnsupportedError, "depends on a tensor's values"],
  [(x) => x.uniqueAll(), UnsupportedError, "depends on a tensor's values"],
])("%s is refused", async (call, type, message) => {
  using engine = await gpuLikeEngine();
  const x = counting(engine, 2, 3);
  const attempt = () => engine.scope(() => call(x, engine));
  expect(attempt).toThrow(type);
  expect(attempt).toThrow(message);
  expect(engine.memory().liveBytes).toBe(24);
});

test("einsum multiplies a chain in the order that keeps its parts small", async () => {
  using engine = await checkedEngine({ maxMemoryBytes: 2 ** 22 });
  const [tall, vector] = [engine.ones([4000, 2]), engine.ones([4000])];
  expect(engine.einsum("ij,kj,k->i", tall, tall, vector).get(0)).toBe(8000);
});

test("no table is built for a result that is empty, or past the limit on memory", async () => {
  using engine = await checkedEngine({ maxMemoryBytes: 2 ** 22 });
  expect(engine.zeros([2e9, 0]).takeAlongAxis([[]]).shape).toEqual([2e9, 0]);
  expect(() => engine.ones([2]).repeat([2e9, 1])).toThrow(OutOfMemoryError);
});

test("repeated indexes add up to the same bits on any number of threads", async () => {
  const sums = [];
  for (const threads of [1, 2]) {
    using engine = await checkedEngine({ threads });
    const indexes = Int32Array.from({ length: 300 }, (_, i) => (i * i) % 5);
    const rows = engine.uniform([300, 200], { seed: 1 });
    sums.push(await engine.zeros([5, 200]).put(indexes, rows, { axis: 0, accumulate: true }).read());
  }
  expect(sums[1]).toEqual(sums[0]);
});
