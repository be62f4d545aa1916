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
  test("toTypedArray converts, and toArray holds the tensor to the rank that is named", () => {
    const x = engine().tensor([[Number.NaN, 1.5]]);
    expect(x.toTypedArray({ dtype: "int32" })).toStrictEqual(Int32Array.of(0, 1));
    expect(x.toArray({ rank: 2 })).toEqual([[Number.NaN, 1.5]]);
    expect(() => x.toArray({ rank: 1 })).toThrow(ShapeError);
  });
});
