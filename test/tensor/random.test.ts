import { expect, test } from "vitest";
import { ArgumentError, ShapeError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { ALL_ENGINES, CPU_ENGINES, expectValues, onEngines } from "./engines.js";

/** Each value from `first` on must come within five standard deviations of its share. */
function expectShares(values, shares, first = 0) {
  const counts = shares.map((_, i) => values.filter((value) => value === first + i).length);
  expect(counts.reduce((a, b) => a + b)).toBe(values.length);
  for (const [i, share] of shares.entries()) {
    expect(Math.abs(counts[i] - share * values.length)).toBeLessThanOrEqual(
      5 * Math.sqrt(values.length * share * (1 - share)),
    );
  }
}

onEngines(ALL_ENGINES, (engine) => {
  test.each([{ seed: 1 }, { seed: -(2 ** 45), mean: 3, std: 0.01 }, { seed: 2 ** 53 - 1 }, { seed: 2, std: 0 }])(
    "normal gives exactly the generator's values for %j",
    async (options) => {
      const { seed, mean = 0, std = 1 } = options;
      const random = new Random(seed);
      const values = await engine().normal([3, 6667], options).read();
      expect(values.findIndex((value) => !Object.is(value, Math.fround(mean + std * random.normal())))).toBe(-1);
    },
  );

  test("a seed keeps its values", async () => {
    await expectValues(engine().normal([1000], { seed: 7 }).narrow(0, 0, 2), [-0.61220782995224, -1.460957407951355]);
    await expectValues(engine().integers([4], { high: 100, seed: 7 }), [48, 88, 41, 59]);
    await expectValues(engine().permutation(5, { seed: 7 }), [4, 2, 3, 1, 0]);
    await expectValues(engine().categorical(engine().zeros([4, 9]), { seed: 7 }), [1, 8, 8, 4]);
  });

  test("integers are uniform, and reach both ends of int32", async () => {
    expectShares(await engine().integers([4000], { low: -1, high: 3, seed: 1 }).read(), [0.25, 0.25, 0.25, 0.25], -1);
    const wide = await engine()
      .integers([200], { low: -(2 ** 31), high: 2 ** 31, seed: 1 })
      .read();
    expect([Math.min(...wide) < -1.9e9, Math.max(...wide) > 1.9e9]).toEqual([true, true]);
    for (const options of [undefined, { low: 2, high: 2 }, { high: 1.5 }, { high: 2 ** 31 + 1 }]) {
      expect(() => engine().integers([1], options)).toThrow(ArgumentError);
    }
  });

  test("categorical follows the softmax along any axis, however large the logits are", async () => {
    const shares = [0.1, 0, 0.6, 0.3];
    const logits = engine().tensor(shares).log().unsqueeze(1).expand([4, 4000]);
    expectShares(await engine().categorical(logits, { axis: 0, seed: 1 }).read(), shares);
    expectShares(
      await engine()
        .categorical(engine().full([1000, 2], 1e20), { seed: 1 })
        .read(),
      [0.5, 0.5],
    );
    expect(() => engine().categorical(engine().zeros([2, 0]))).toThrow(ShapeError);
  });
});

onEngines(CPU_ENGINES, (engine) => {
  test("all permutations are equally likely", () => {
    const orders = Array.from({ length: 600 }, (_, seed) => engine().permutation(3, { seed }).toArray().join(""));
    expectShares(
      orders.map((order) => ["012", "021", "102", "120", "201", "210"].indexOf(order)),
      Array(6).fill(1 / 6),
    );
    expect(engine().permutation(0).shape).toEqual([0]);
  });

  test.each([NaN, Infinity, -Infinity])("categorical refuses a row of −∞ and %d, and keeps no memory", (bad) => {
    const logits = engine().tensor([
      [0, 1],
      [-Infinity, bad],
    ]);
    const { liveBytes } = engine().memory();
    expect(() => engine().categorical(logits)).toThrow(/each row of logits needs a finite one/);
    expect(engine().memory().liveBytes).toBeLessThanOrEqual(liveBytes);
  });

  test("a compiled function draws anew at each call", () => {
    const draw = engine().compile((logits) => [
      engine().categorical(logits),
      engine().integers([30], { high: 9 }),
      engine().permutation(30),
    ]);
    const [first, second] = [0, 1].map(() => draw(engine().zeros([30, 9])).map((values) => values.toArray()));
    for (const i of first.keys()) expect(second[i]).not.toEqual(first[i]);
  });
});
