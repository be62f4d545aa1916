import { expect, test } from "vitest";
import { ArgumentError, ShapeError, UnsupportedError } from "../../src/base/errors.js";
import { ALL_ENGINES, CPU_ENGINES, counting, expectValues, onEngines } from "./engines.js";

onEngines(ALL_ENGINES, (engine) => {
  test("iterating gives views along the first axis", async () => {
    const matrix = counting(engine(), 2, 3);
    for (const column of matrix.t()) column.set(-1, 9);
    const [first, second, ...rest] = matrix;
    await expectValues(first, [0, 1, 2]);
    await expectValues(second, [9, 9, 9]);
    expect([rest, [...first].map(({ shape }) => shape)]).toEqual([[], [[], [], []]]);
    expect(() => [...matrix.sum()]).toThrow(ShapeError);
  });

  test.each(["float32", "int32"])(
    "%s survives a structured clone as a host array, and refuses a bare one",
    async (dtype) => {
      const tensor = counting(engine(), 2, 3, { dtype }).t();
      const sent = await tensor.toHostArray();
      const copy = engine().tensor(structuredClone(sent, { transfer: [sent.data.buffer] }));
      expect([copy.dtype, copy.shape, await copy.read()]).toEqual([dtype, [3, 2], await tensor.read()]);
      expect(() => structuredClone({ tensor })).toThrow(/toHostArray/);
    },
  );

  test("a running sum or product of a matrix needs an axis", () => {
    for (const name of ["cumsum", "cumprod"]) expect(() => engine().eye(2)[name]()).toThrow(/needs an axis/);
  });

  test("a long float32 running sum stays accurate, in place", async () => {
    const terms = engine().full([200_000], 0.1);
    await expectValues(terms.cumsum({ out: terms }).select(0, -1), 20_000, 1e-6);
  });
});

onEngines(CPU_ENGINES, (engine) => {
  test("a negative index counts from the end, once", () => {
    const matrix = counting(engine(), 2, 3).set(-2, -1, 7);
    expect([matrix.get(-1, -3), matrix.select(1, -1).toArray()]).toEqual([3, [7, 5]]);
    for (const call of [() => matrix.get(-3, 0), () => matrix.set(0, -4, 1), () => matrix.select(0, -3)])
      expect(call).toThrow(ArgumentError);
  });

  test("what is kept outlives every scope, even one that throws, and a kept view owns its storage", () => {
    const made = {};
    const failing = () => {
      made.dropped = engine().ones([2]);
      const outer = engine().arange(4);
      engine().scope(() => {
        made.kept = engine().keep({ sum: outer.sum(), tail: outer.slice(0, 2) });
      });
      throw new RangeError();
    };
    expect(() => engine().scope(failing)).toThrow(RangeError);
    const { kept, dropped } = made;
    expect([kept.sum.item(), kept.tail.toArray(), dropped.isDisposed]).toEqual([6, [2, 3], true]);
    const { liveBytes } = engine().memory();
    kept.tail.dispose();
    expect(engine().memory().liveBytes).toBeLessThan(liveBytes);
    expect(() => engine().keep(3)).toThrow(ArgumentError);
    expect(() => engine().compile((x) => engine().keep(x.neg()))(kept.sum)).toThrow(UnsupportedError);
  });

  test("functions of bits refuse floats, and products refuse an int32 out that they do not fit", () => {
    const integers = engine().tensor([65_536, 65_536], { dtype: "int32" });
    expect(() => engine().ones([2]).bitwiseAnd(1)).toThrow(/needs int32/);
    expect(() => integers.bitwiseOr(0.5)).toThrow(/needs int32/);
    expect(() => integers.cumprod({ out: integers })).toThrow(ArgumentError);
    expect(() => integers.prod({ out: integers.select(0, 0) })).toThrow(ArgumentError);
    expect(integers.cumsum({ out: integers }).toArray()).toEqual([65_536, 131_072]);
  });
});
