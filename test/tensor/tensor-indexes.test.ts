import { expect, test } from "vitest";
import { ArgumentError, ShapeError } from "../../src/base/errors.js";
import { ALL_ENGINES, CPU_ENGINES, checkedEngine, counting, expectValues, onEngines } from "./engines.js";

const integers = (engine, values) => engine.tensor(values, { dtype: "int32" });

onEngines(ALL_ENGINES, (engine) => {
  test("a tensor of indexes does what an array does", async () => {
    const indexes = [2, -1, 0, 2];
    const backwards = integers(engine(), indexes.toReversed()).slice(0, undefined, undefined, -1);
    const source = counting(engine(), 3, 4);
    const calls = [
      (chosen) => engine().ones([4, 4]).copyRows(source, chosen),
      (chosen) => engine().ones([4, 4]).addRows(source, chosen, { alpha: 2 }),
      (chosen) => engine().ones([4, 4]).copyCols(source.t(), chosen),
      (chosen) => engine().ones([4, 4]).addCols(source.t(), chosen),
      (chosen) => source.t().pick(chosen),
      (chosen) => source.slice(0, undefined, undefined, -1).pick(chosen, { axis: 0 }),
    ];
    for (const call of calls) expect(await call(backwards).read()).toEqual(await call(indexes).read());
  });

  test("computed indexes need not be read", async () => {
    const scores = counting(engine(), 2, 3).sub(2).abs();
    await expectValues(scores.pick(scores.argmax({ axis: 1 })), [2, 3]);
  });

  test("indexes may lie in the tensor that is written", async () => {
    const out = integers(engine(), [[1], [2], [0]]);
    await expectValues(out.copyRows(integers(engine(), [[7], [8], [9]]), out.select(1, 0)), [[8], [9], [7]]);
  });

  test.each([3, -2])("an index of %i is an error by the next read, and the engine works on", async (index) => {
    const gather = async () =>
      engine()
        .ones([2, 2])
        .copyRows(engine().ones([3, 2]), integers(engine(), [0, index]))
        .read();
    await expect(gather()).rejects.toThrow(
      new ArgumentError(`A tensor of indexes holds ${index}, where each must be from -1 to 2`),
    );
    await expectValues(engine().ones([1]), [1]);
  });

  test("a tensor of indexes must be an int32 vector of the right length", () => {
    expect(() =>
      engine()
        .eye(2)
        .pick(engine().tensor([0, 1])),
    ).toThrow(/must be int32, not float32/);
    expect(() =>
      engine()
        .eye(2)
        .pick(integers(engine(), [0])),
    ).toThrow(ShapeError);
  });
});

onEngines({ ...CPU_ENGINES, threads: () => checkedEngine({ threads: 2 }) }, (engine) => {
  test("a bad index throws at once, and nothing is written or kept", async () => {
    const [out, source, indexes] = [engine().zeros([2, 1]), engine().ones([3, 1]), integers(engine(), [0, 3])];
    const { liveBytes } = engine().memory();
    expect(() => out.addRows(source, indexes)).toThrow(ArgumentError);
    expect(engine().memory().liveBytes).toBe(liveBytes);
    await expectValues(out.add(1), [[1], [1]]);
  });
});
