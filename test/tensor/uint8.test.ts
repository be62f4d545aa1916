import { expect, test } from "vitest";
import { ArgumentError, ShapeError } from "../../src/base/errors.js";
import { ALL_ENGINES, CPU_ENGINES, expectFlat, expectValues, onEngines, REAL_ENGINES } from "./engines.js";

const BYTES = { dtype: "uint8" };
const pixels = (count) => Uint8ClampedArray.from({ length: count }, (_, i) => (37 * i) % 256);
const EDGES = [-1e9, -300, -0.6, 0.49, 0.5, 1.5, 2.5, 2.51, 127.5, 254.5, 255.4, 255.5, 256, 70_000, 2e9];

onEngines(ALL_ENGINES, (engineOf) => {
  test("an image goes in as [height, width, channels], and comes out as ImageData takes it", async () => {
    const data = pixels(3 * 5 * 3);
    for (const given of [data, Buffer.from([0, ...data]).subarray(1)]) {
      const image = engineOf().tensor({ width: 5, height: 3, data: given });
      expect([image.dtype, image.shape]).toEqual(["uint8", [3, 5, 3]]);
      expect(await image.read()).toEqual(data);
      expect(await image.select(0, 1).read()).toEqual(data.slice(15, 30));
      expect(await image.div(255).mul(255).read(BYTES)).toEqual(data);
    }
    expect(() => engineOf().tensor({ width: 4, height: 3, data })).toThrow(ShapeError);
    expect(() => engineOf().tensor({ width: -5, height: -3, data })).toThrow(ArgumentError);
  });

  test("a Uint8ClampedArray keeps its dtype, and a Uint8Array is float32 unless told", async () => {
    const engine = engineOf();
    const made = [
      [pixels(3)],
      [new Uint8Array(pixels(3))],
      [new Uint8Array(pixels(3)), BYTES],
      [pixels(3), { dtype: "int32" }],
    ];
    const tensors = made.map((args) => engine.tensor(...args));
    expect(tensors.map(({ dtype }) => dtype)).toEqual(["uint8", "float32", "uint8", "int32"]);
    for (const tensor of tensors) await expectValues(tensor, [0, 37, 74]);
    expect(engine.tensor(await tensors[0].toHostArray()).dtype).toBe("uint8");
  });

  test("host values that do not fit are refused", () => {
    const engine = engineOf();
    for (const value of [256, -1, 0.5, Number.NaN, 2 ** 32]) {
      expect(() => engine.tensor([value], BYTES)).toThrow(/integer from 0 to 255/);
      expect(() => engine.zeros([2], BYTES).fill(value)).toThrow(/integer from 0 to 255/);
    }
    expect(() => engine.tensor([256n], BYTES)).toThrow(ArgumentError);
    expect(() => engine.arange(257, BYTES)).toThrow(ArgumentError);
    expect(() => engine.uniform([2], BYTES)).toThrow(ArgumentError);
  });

  test("a cast rounds and saturates as a Uint8ClampedArray does", async () => {
    for (const values of [Float32Array.from(EDGES), Int32Array.from(EDGES)]) {
      expect(await engineOf().tensor(values).cast("uint8").read()).toEqual(new Uint8ClampedArray(values));
    }
  });

  test("moving keeps uint8, and arithmetic does not wrap", async () => {
    const engine = engineOf();
    const a = engine.tensor(
      [
        [250, 3, 0],
        [9, 255, 128],
      ],
      BYTES,
    );
    const moved = [engine.concat([a, a]), a.take([2, 0], { axis: 1 }), a.pad(1), a.sort(), a.tile([2]), a.pick([0, 1])];
    expect(moved.map(({ dtype }) => dtype)).toEqual(moved.map(() => "uint8"));
    await expectValues(moved[1], [
      [0, 250],
      [128, 9],
    ]);
    await expectValues(a.add(a).sub(10), [
      [490, -4, -10],
      [8, 500, 246],
    ]);
    expect(() => a.add(1, { out: a })).toThrow(/uint8 tensor. Use cast or copyFrom/);
    await expectValues(a.put([1], 77, { axis: 1 }), [
      [250, 77, 0],
      [9, 77, 128],
    ]);
  });

  test("a write to one channel leaves the others alone", async () => {
    const data = pixels(7 * 3);
    const image = engineOf().tensor({ width: 7, height: 1, data });
    image.select(2, 1).fill(255);
    await expectFlat(
      image,
      Array.from(data, (value, i) => (i % 3 === 1 ? 255 : value)),
    );
  });
});

onEngines(REAL_ENGINES, (engineOf) => {
  test("a compiled function takes and gives uint8, at any offset", async () => {
    const engine = engineOf();
    const brighten = (x) => engine.concat([x.mul(1.5).cast("uint8"), engine.tensor([1, 2, 3], BYTES), x]).flip();
    const compiled = engine.compile(brighten);
    const all = engine.tensor(pixels(12));
    for (const start of [0, 1, 6]) {
      const x = all.narrow(0, start, 5);
      expect(await compiled(x).read()).toEqual(await brighten(x).read());
    }
  });
});

onEngines(CPU_ENGINES, (engineOf) => {
  test("uint8 is a constant to a gradient", async () => {
    const engine = engineOf();
    const loss = (w, x) => w.take(x).mul(x).add(w.cast("uint8")).sum();
    const { grad } = engine.valueAndGrad(loss)(engine.ones([3]), engine.tensor([2, 2, 1], BYTES));
    await expectValues(grad, [0, 1, 4]);
  });

  test("NaN becomes 0, and float64 is rounded once", () => {
    const values = [...EDGES, Number.NaN, Infinity, -Infinity, 0.5 + 2 ** -40];
    for (const type of [Float32Array, Float64Array]) {
      expect(engineOf().tensor(type.from(values)).toTypedArray(BYTES)).toEqual(
        new Uint8ClampedArray(type.from(values)),
      );
    }
  });

  test("copies between uint8 and every dtype are right in every layout", () => {
    const engine = engineOf();
    const layouts = [(x) => x, (x) => x.t(), (x) => x.flip(), (x) => x.slice(1, 1), (x) => x.slice(1, 0, undefined, 2)];
    const wrong = [];
    for (const shape of [
      [5, 19],
      [70, 3],
      [2, 16_390],
    ]) {
      const values = engine.tensor(pixels(shape[0] * shape[1]), { shape, dtype: "float32" });
      for (const other of ["uint8", "int32", "float32", "float64"]) {
        for (const [i, view] of layouts.entries()) {
          engine.scope(() => {
            const expected = engine.full(shape, 1);
            view(expected).copyFrom(view(values));
            for (const [from, to] of [
              ["uint8", other],
              [other, "uint8"],
            ]) {
              const [source, target] = [view(values.cast(from)), engine.full(shape, 1, { dtype: to })];
              view(target).copyFrom(source.clone());
              const results = [
                [target, expected],
                [source.cast(to), view(values)],
              ];
              const differs = (x, y) => x.some((value, at) => value !== y[at]);
              if (results.some(([x, y]) => differs(x.toTypedArray(), y.toTypedArray())))
                wrong.push([shape, from, to, i]);
            }
          });
        }
      }
    }
    expect(wrong).toEqual([]);
  });

  test("it takes a byte for each element, and survives JSON", () => {
    const engine = engineOf();
    const before = engine.memory().liveBytes;
    const bytes = engine.tensor(pixels(3));
    expect(engine.memory().liveBytes - before).toBe(3);
    expect(`${engine.tensor(JSON.parse(JSON.stringify(bytes)))}`).toBe("Tensor uint8 [3] [0, 37, 74]");
  });
});
