import { expect, test } from "vitest";
import { ArgumentError, OutOfMemoryError } from "../../src/base/errors.js";
import { ALL_ENGINES, CPU_ENGINES, checkedEngine, counting, expectValues, onEngines } from "./engines.js";

async function expectTop({ values, indexes }, expectedValues, expectedIndexes) {
  await expectValues(values, expectedValues);
  await expectValues(indexes, expectedIndexes);
  expect(indexes.dtype).toBe("int32");
}

onEngines(ALL_ENGINES, (engine) => {
  test("topk gives the best first, and the earlier of equal values", async () => {
    const x = engine().tensor([3, 9, -4, 9, 1]);
    await expectTop(x.topk(3), [9, 9, 3], [1, 3, 0]);
    await expectTop(x.cast("int32").topk(2, { largest: false }), [-4, 1], [2, 4]);
    await expectTop(x.topk(0), [], []);
  });

  test("topk works along any axis of any view", async () => {
    const x = counting(engine(), 2, 6).reshape([2, 3, 2]).slice(2, undefined, undefined, -1);
    // biome-ignore format: nested rows
    await expectTop(x.topk(2, { axis: 1 }), [[[5, 4], [3, 2]], [[11, 10], [9, 8]]], [[[2, 2], [1, 1]], [[2, 2], [1, 1]]]);
  });

  test.each([4, -1, 1.5])("topk refuses a k of %d among three", (k) => {
    expect(() => engine().ones([3]).topk(k)).toThrow(ArgumentError);
  });

  test("erf", async () => {
    await expectValues(
      engine()
        .tensor(Int32Array.of(0, 1, -2, 100))
        .erf(),
      [0, 0.8427008, -0.9953223, 1],
      2e-7,
    );
  });
});

onEngines(CPU_ENGINES, (engine) => {
  test("topk counts NaN as the largest value", async () => {
    const x = engine().tensor([1, Number.NaN, Infinity]);
    await expectTop(x.topk(2), [Number.NaN, Infinity], [1, 2]);
    await expectTop(x.topk(2, { largest: false }), [1, Infinity], [0, 2]);
  });
});

test("topk keeps neither result if the second does not fit", async () => {
  using engine = await checkedEngine({ backend: "js", maxMemoryBytes: 1000 });
  const x = engine.ones([100]);
  expect(() => x.topk(100)).toThrow(OutOfMemoryError);
  expect(engine.memory().liveBytes).toBe(400);
});
