import { inspect } from "node:util";
import { expect, test } from "vitest";
import { ArgumentError, LimitError, OutOfMemoryError, ShapeError } from "../../src/base/errors.js";
import { CPU_ENGINES, counting, onEngines } from "./engines.js";

/** Each is given the engine and a 2×3 matrix. */
const REFUSALS = [
  [ShapeError, (e) => e.tensor([[1, 2], [3]])],
  [ShapeError, (e) => e.tensor([1, [2]])],
  [ShapeError, (e) => e.tensor([1, 2, 3], { shape: [2, 2] })],
  [ArgumentError, (e) => e.tensor([1, "2"])],
  [ArgumentError, (e) => e.tensor([2 ** 31], { dtype: "int32" })],
  [ArgumentError, (e) => e.arange(0, 2, 0.5, { dtype: "int32" })],
  [ArgumentError, (e) => e.zeros([2.5])],
  [ArgumentError, (e) => e.zeros([2], { dtype: "float16" })],
  [OutOfMemoryError, (e) => e.zeros([1e6, 1e6])],
  [LimitError, (_, m) => m.expand([2 ** 30, 2, 3])],
  [LimitError, (_, m) => m.expand([2 ** 16, 1, 2, 3]).dot(m.expand([2 ** 16, 2, 3]), { axis: [0, 1] })],
  [ArgumentError, (_, m) => m.narrow(1, 2, 2)],
  [ArgumentError, (_, m) => m.select(NaN, 0)],
  [ArgumentError, (_, m) => m.permute([0, -2])],
  [ShapeError, (_, m) => m.t().reshape([6])],
  [ShapeError, (_, m) => m.reshape([-1, -1])],
  [ShapeError, (_, m) => m.split(2, { axis: 1 })],
  [ArgumentError, (_, m) => m.set(0, 3, 1)],
  [ArgumentError, (_, m) => m.sum(0)],
  [ArgumentError, (_, m) => m.sum({ dim: 0 })],
  [ArgumentError, (_, m) => m.exp(m)],
  [ArgumentError, (_, m) => m.add([1, 2, 3])],
  [ArgumentError, (_, m) => m.mul(2, { beta: 1 })],
  [ShapeError, (_, m) => m.exp({ out: m.t() })],
  [ShapeError, (_, m) => m.dot(m)],
  [ShapeError, (e, m) => e.concat([m, m.t()])],
  [ArgumentError, (_, m) => m.unfold(1, 2).fill(0)],
  [ArgumentError, (_, m) => m.copyRows(m, [1, 2])],
  [ArgumentError, (_, m) => m.addRows(m, [0.5, 0])],
  [
    ArgumentError,
    (_, m) =>
      m.addRowsMulti(
        [m],
        [
          [0, 1],
          [1, 0],
        ],
      ),
  ],
  [
    ArgumentError,
    (_, m) =>
      m.addRowRanges(m, [
        [0, 1],
        [1, 3],
      ]),
  ],
  [ShapeError, (_, m) => m.copyRows(m.t(), [0, 1])],
];

onEngines(CPU_ENGINES, (engine) => {
  test.each(REFUSALS.map(([type, call]) => [String(call).replace(/\s+/g, " "), type, call]))(
    "refuses %s",
    (_, type, call) => {
      const matrix = counting(engine(), 2, 3);
      const { liveBytes } = engine().memory();
      expect(() => call(engine(), matrix)).toThrow(type);
      expect(engine().memory().liveBytes).toBe(liveBytes);
      expect(matrix.toArray().flat()).toEqual([0, 1, 2, 3, 4, 5]);
    },
  );

  test("tensors with no elements go through every kind of call", () => {
    const none = engine().zeros([0, 3]);
    const shapes = [none.exp(), none.softmax(), none.pick([]), none.copyRows(none, []), none.matmul(none.t())];
    expect(shapes.map(({ size }) => size)).toEqual([0, 0, 0, 0, 0]);
    expect(none.t().matmul(none).toTypedArray()).toEqual(new Float32Array(9));
    expect(none.sum({ axis: 0 }).toArray()).toEqual([0, 0, 0]);
  });

  test("printing aligns, abbreviates and survives dispose", () => {
    const matrix = engine().tensor([1, 0.1, -20, 1e-7], { shape: [2, 2] });
    expect(inspect(matrix)).toBe("Tensor float32 [2, 2]\n[[   1,  0.1],\n [ -20, 1e-7]]");
    expect(`${engine().arange(1000)}`).toBe("Tensor float32 [1000] [0, 1, 2, ..., 997, 998, 999]");
    matrix.dispose();
    expect(inspect(matrix)).toBe("Tensor float32 [2, 2] (disposed)");
  });
});
