/** Equal terms are the worst case for a long sum, since their rounding errors do not cancel. */

import { expect, test } from "vitest";
import { ALL_ENGINES, CPU_ENGINES, checkedEngine, onEngines } from "./engines.js";

const TENTH = Math.fround(0.1);

async function expectAll(tensor, exact) {
  const errors = Array.from(await tensor.read(), (value) => Math.abs(value / exact - 1));
  expect(Math.max(...errors)).toBeLessThan(1e-5);
}

const onGpu = process.env.STRIDEWISE_TEST_WEBGPU;

onEngines(onGpu ? ALL_ENGINES : CPU_ENGINES, (engine) => {
  test.each([
    [2, 1_000_000, 2],
    [1, 50_000, 8],
    [9, 4096, 9],
    [40, 10_000, 8],
  ])("a product of %i×%i by %i columns", async (m, k, n) => {
    const [a, b] = [engine().full([m, k], 0.1), engine().ones([k, n])];
    for (const right of [b, b.pack(), engine().ones([n, k]).t()]) await expectAll(a.matmul(right), TENTH * k);
  });

  test("xᵀx of a tall data set", async () => {
    const x = engine().full([100_000, 3], 0.1);
    await expectAll(x.t().matmul(x), TENTH * TENTH * 100_000);
  });

  test.each([0.7, 1 + 2 ** -16, 1.3333])("a product of any length, of terms of %d", async (term) => {
    const [a, b] = [engine().full([2, 9000], term), engine().ones([9000, 2])];
    for (const k of [255, 511, 700, 1536, 3072, 8192, 9000]) {
      await expectAll(a.narrow(1, 0, k).matmul(b.narrow(0, 0, k)), Math.fround(term) * k);
    }
  });

  test("sums of ranges of rows and of columns", async () => {
    const length = 1_000_000;
    const all = [0, length];
    for (const ranges of [[all], [all, all]]) {
      const [rows, columns] = [engine().zeros([ranges.length, 3]), engine().zeros([3, ranges.length])];
      await expectAll(rows.addRowRanges(engine().full([length, 3], 0.1), ranges), TENTH * length);
      await expectAll(columns.sumColumnRanges(engine().full([3, length], 0.1), ranges), TENTH * length);
    }
  });

  test("reductions", async () => {
    const x = engine().full([1_000_000, 2], 0.1);
    await expectAll(x.sum({ axis: 0 }), TENTH * 1e6);
    await expectAll(x.dot(x, { axis: 0 }), TENTH * TENTH * 1e6);
    await expectAll(x.softmax({ axis: 0 }).narrow(0, 0, 1), 1e-6);
  });

  test.skipIf(onGpu)("an infinite term makes the sum infinite", async () => {
    const x = engine().ones([2, 20_000]);
    x.narrow(1, 5, 1).fill(Infinity);
    const sums = [
      x.matmul(engine().ones([20_000, 2])),
      engine()
        .zeros([2, 1])
        .sumColumnRanges(x, [[0, 20_000]]),
    ];
    for (const sum of sums) expect(new Set(await sum.read())).toEqual(new Set([Infinity]));
  });
});

test.runIf(onGpu)("a product that a strict GPU engine sums in one thread", async () => {
  using engine = await checkedEngine({ backend: "webgpu", strict: true });
  await expectAll(engine.full([2, 20_000], 0.1).matmul(engine.ones([20_000, 2])), TENTH * 20_000);
});
