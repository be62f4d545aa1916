/** Integers keep their values on the way in, and their sums are true. */

import { expect, test } from "vitest";
import { ArgumentError, UnsupportedError } from "../../src/base/errors.js";
import { CPU_ENGINES, expectFlat, gpuLikeEngine, onEngines } from "./engines.js";

const ODD = 2 ** 24 + 1;
const MAX = 2 ** 31 - 1;
const int32 = { dtype: "int32" };

onEngines(CPU_ENGINES, (engine) => {
  const ints = (data) => engine().tensor(data, int32);

  test("a long sum is float64, and makes no copy of its terms", () => {
    using thousands = engine().full([3e6], 1000, int32);
    const sum = thousands.sum();
    expect([sum.dtype, sum.item(), thousands.dot(thousands).item()]).toEqual(["float64", 3e9, 3e12]);
    expect(engine().memory().peakBytes).toBeLessThan(14e6);
  });

  test("sums that are converted in pieces cover every axis of a view, once", async () => {
    const x = engine()
      .arange(2e9, 2e9 + 3 * 211 * 307, int32)
      .reshape([3, 211, 307]);
    for (const view of [x, x.permute([2, 0, 1]).slice(0, undefined, undefined, -1)]) {
      const wide = view.cast("float64");
      for (const axis of [0, 2, [0, 1], [1, 2]]) {
        const scaled = (terms) => terms.sum({ axis, alpha: 2, beta: 3, out: wide.max({ axis }) }).read();
        expect(Buffer.from((await scaled(view)).buffer).equals(Buffer.from((await scaled(wide)).buffer))).toBe(true);
      }
    }
  });

  test("products, means, variances and norms of integers", async () => {
    const large = engine().full([2, 2], 50_001, int32);
    await expectFlat(large.matmul(large), new Array(4).fill(5_000_200_002));
    await expectFlat(large.matmul(ints([50_001, 1])), [2_500_150_002, 2_500_150_002]);
    await expectFlat(large.matmul(large.unsqueeze(0)), new Array(4).fill(5_000_200_002));
    await expectFlat(engine().symmetric(large).matmul(large), new Array(4).fill(5_000_200_002));
    const near = ints([2e9, 2e9 + 1]);
    const results = [near.mean(), near.variance(), near.norm({ p: 1 }), near.norm({ p: Infinity }), ints([ODD]).norm()];
    expect(results.map((result) => result.item())).toEqual([2e9 + 0.5, 0.25, 4e9 + 1, 2e9 + 1, ODD]);
  });

  test("packed integers keep their values", async () => {
    await expectFlat(
      ints([[1, 0]]).matmul(
        ints([
          [ODD, MAX],
          [0, 0],
        ]).pack(),
      ),
      [ODD, MAX],
    );
  });

  test("a large sum is printed whole", () => {
    expect(`${ints([MAX, MAX, 1]).sum()}`).toBe("Tensor float64 [] 4294967295");
  });

  test("an int32 tensor takes sums that fit, and is unchanged by those that do not", () => {
    const calls = [
      (x, out) => x.sum({ axis: 0, keepDims: true, out }),
      (x, out) => x.dot(ints([1]), { axis: 0, keepDims: true, out }),
      (x, out) => ints([[1, 1]]).matmul(x, { out }),
      (x, out) => out.addRowRanges(x, [[0, 2]]),
      (x, out) => out.sumColumnRanges(x.t(), [[0, 2]]),
      (x, out) => x.addToRowsMulti([out], Int32Array.of(0, 0, 0, 0)),
    ];
    for (const call of calls) {
      const out = ints([[0]]);
      expect(() => call(ints([[MAX], [1]]), out)).toThrow(/the sum 2147483648 does not fit/);
      expect(() => call(ints([[-MAX], [-2]]), out)).toThrow(/the sum -2147483649 does not fit/);
      expect(out.item()).toBe(0);
      call(ints([[MAX - 1], [1]]), out);
      expect(out.item()).toBe(MAX);
    }
  });

  test("integers keep their values on every way in", async () => {
    const e = engine();
    const ways = [Uint32Array.of(ODD), BigInt64Array.of(BigInt(ODD)), BigUint64Array.of(BigInt(ODD)), [ODD]]
      .flatMap((data) => [data, [data], { shape: [1], data }, { rows: 1, cols: 1, data }])
      .concat(ODD, BigInt(ODD))
      .map((data) => e.tensor(data));
    ways.push(e.full([1], ODD), e.arange(ODD - 1, ODD + 1).slice(0, 1), e.where(e.ones([1]), ODD, 0));
    ways.push(ints([0]).copyFrom(BigInt64Array.of(BigInt(ODD))));
    expect(ways.map((tensor) => tensor.item())).toEqual(ways.map(() => ODD));
    await expectFlat(e.tensor([Float32Array.of(0.5), Int32Array.of(ODD)]), [0.5, ODD]);
    await expectFlat(e.tensor([Int32Array.of(ODD), [0.5]]), [ODD, 0.5]);
    await expectFlat(ints([1]).add(2 ** 31), [2 ** 31 + 1]);
    expect(() => e.tensor(BigInt64Array.of(2n ** 53n + 1n))).toThrow(/no dtype holds exactly/);
  });

  test("other data stays float32", () => {
    const data = [[1, 2 ** 30], [0.5, ODD], 1e30, Uint8Array.of(255), Int16Array.of(-1), []];
    expect(data.map((values) => engine().tensor(values).dtype)).toEqual(data.map(() => "float32"));
  });
});

test("without float64, sums are rounded but never wrap, and integers are kept or refused", async () => {
  using engine = await gpuLikeEngine();
  const x = engine.full([2, 2], 2e9, int32);
  await expectFlat(x.sum(), [8e9]);
  await expectFlat(x.matmul(x), new Array(4).fill(8e18), 1e-6);
  expect(() => x.sum({ out: engine.zeros([], int32) })).toThrow(UnsupportedError);
  await expectFlat(engine.tensor(Uint32Array.of(ODD)), [ODD]);
  expect(() => engine.tensor(Uint32Array.of(2 ** 32 - 1))).toThrow(ArgumentError);
});
