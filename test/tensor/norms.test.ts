import { expect, test } from "vitest";
import { ALL_ENGINES, CPU_ENGINES, expectValues, onEngines } from "./engines.js";

/** Rows of (5, −12), each times its own scale. */
function triples(engine, scales, dtype = "float32") {
  const factors = engine.tensor(scales, { dtype });
  return { factors, rows: factors.unsqueeze(1).mul(engine.tensor([5, -12])) };
}

onEngines(ALL_ENGINES, (engine) => {
  test("the 2-norm of each row is exact at any scale", async () => {
    for (const exponents of [[0], [124, 0, -120], [64], [-75], [41, 42, -48, -49]]) {
      const { factors, rows } = triples(
        engine(),
        exponents.map((exponent) => 2 ** exponent),
      );
      expect(await rows.norm({ axis: 1 }).read()).toEqual(await factors.mul(13).read());
      await expectValues(
        rows
          .norm({ axis: 1, keepDims: true, out: rows.narrow(1, 0, 1) })
          .div(13)
          .squeeze(1),
        [...(await factors.read())],
      );
    }
  });

  test("high powers do not overflow, even of the largest values", async () => {
    await expectValues(engine().tensor([3e38, 1]).norm({ p: 100 }), 3e38, 1e-6);
    await expectValues(engine().tensor([0, 0]).norm({ p: 3 }), 0);
  });

  test("approxEqual is relative to the norm", async () => {
    for (const scale of [1, 1e30, 1e-30]) {
      const { rows } = triples(engine(), [scale]);
      const verdicts = await Promise.all([1.005, 1.02].map((factor) => rows.approxEqual(rows.mul(factor))));
      expect(verdicts).toEqual([true, false]);
    }
  });

  test("norms keep no memory but their result", async () => {
    const { rows } = triples(engine(), [1e30, 1]);
    const { liveBytes } = engine().memory();
    rows.norm().dispose();
    await rows.approxEqual(rows);
    expect(engine().memory().liveBytes).toBe(liveBytes);
  });
});

onEngines(CPU_ENGINES, (engine) => {
  test("norms reach the ends of both float types", async () => {
    const { factors, rows } = triples(engine(), [2 ** 1019, 2 ** 300, 2 ** -1074], "float64");
    expect(rows.norm({ axis: 1 }).toArray()).toEqual(factors.mul(13).toArray());
    expect(await rows.approxEqual(rows.mul(1.001))).toBe(true);
    const least = engine().tensor([2 ** -149]);
    expect([2, 30].map((p) => least.norm({ p }).item())).toEqual([2 ** -149, 2 ** -149]);
  });

  test("NaN and infinity come through a norm, and fail approxEqual", async () => {
    for (const value of [NaN, Infinity]) {
      const v = engine().tensor([1, value]);
      expect([1, 2, 3, Infinity].map((p) => v.norm({ p }).item())).toEqual([value, value, value, value]);
      expect([await v.approxEqual(v), await v.approxEqual(engine().ones([2]))]).toEqual([false, false]);
    }
  });
});
