import { expect, test } from "vitest";
import { ArgumentError, ShapeError } from "../../src/base/errors.js";
import { readMatrix, writeMatrix } from "../../src/entries/io.js";
import { ALL_ENGINES, CPU_ENGINES, counting, expectValues, onEngines } from "./engines.js";

onEngines(ALL_ENGINES, (engine) => {
  test("read converts as cast does, even to a dtype that the backend lacks", async () => {
    const x = engine().tensor([-1.5, 2.5, 3e9, -3e9]);
    expect(await x.read({ dtype: "int32" })).toStrictEqual(Int32Array.of(-1, 2, 2 ** 31 - 1, -(2 ** 31)));
    expect(await x.cast("int32").read()).toStrictEqual(await x.read({ dtype: "int32" }));
    expect(await x.read({ dtype: "float64" })).toStrictEqual(Float64Array.of(-1.5, 2.5, 3e9, -3e9));
    await expect(x.read({ dtype: "float16" })).rejects.toThrow(ArgumentError);
  });

  test("a matrix goes to a Kaldi file and back", async () => {
    const matrix = await counting(engine(), 3, 2).t().toHostMatrix();
    expect(matrix).toStrictEqual({ rows: 2, cols: 3, data: Float32Array.of(0, 2, 4, 1, 3, 5) });
    await expectValues(
      engine()
        .tensor(readMatrix(writeMatrix(matrix)))
        .select(0, 1),
      [1, 3, 5],
    );
  });

  test("toHostMatrix rounds only when asked to, and takes only matrices", async () => {
    const x = engine().full([1, 1], 2 ** 24 + 1, { dtype: "int32" });
    expect((await x.toHostMatrix()).data).toStrictEqual(Float64Array.of(2 ** 24 + 1));
    expect((await x.toHostMatrix({ dtype: "float32" })).data).toStrictEqual(Float32Array.of(2 ** 24));
    await expect(x.toHostMatrix({ dtype: "int32" })).rejects.toThrow(ArgumentError);
    await expect(x.select(0, 0).toHostMatrix()).rejects.toThrow(ShapeError);
  });
});

onEngines(CPU_ENGINES, (engine) => {
  test("a tensor comes back from JSON with its dtype, shape and values", () => {
    const e = engine();
    const tensors = [
      e.tensor([0.1, NaN, Infinity, -Infinity]),
      e.tensor(0.1, { dtype: "float64" }),
      counting(e, 2, 3, { dtype: "int32" }).t(),
      e.zeros([0, 3], { dtype: "int32" }),
    ];
    const contents = (tensor) => [tensor.shape, tensor.toTypedArray()];
    const parsed = JSON.parse(JSON.stringify(tensors));
    expect(parsed.map((json) => contents(e.tensor(json)))).toStrictEqual(tensors.map(contents));
    expect(parsed[2]).toEqual({ dtype: "int32", shape: [3, 2], data: [0, 3, 1, 4, 2, 5] });
    expect(JSON.parse(JSON.stringify(e.symmetric(e.tensor([1, 2, 3])))).data).toEqual([1, 2, 2, 3]);
    expect(() => JSON.stringify(e.eye(2).pack())).toThrow(/packed from/);
  });

  test("where JavaScript wants a number, a tensor gives its one value or throws", () => {
    expect([engine().tensor(0.25) < 0.5, Number(engine().tensor([3]))]).toEqual([true, 3]);
    expect(() => engine().ones([2]) < 2).toThrow(ShapeError);
  });

  test("toTypedArray converts, and toArray holds the tensor to the rank that is named", () => {
    const x = engine().tensor([[Number.NaN, 1.5]]);
    expect(x.toTypedArray({ dtype: "int32" })).toStrictEqual(Int32Array.of(0, 1));
    expect(x.toArray({ rank: 2 })).toEqual([[Number.NaN, 1.5]]);
    expect(() => x.toArray({ rank: 1 })).toThrow(ShapeError);
  });
});
