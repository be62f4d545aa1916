import { expect, it, vi } from "vitest";
import { ArgumentError, DisposedError, UnsupportedError } from "../../src/base/errors.js";
import { rfft } from "../../src/entries/fft.js";
import { createEngine } from "../../src/entries/index-node.js";
import { solve } from "../../src/entries/linalg.js";
import { attention, gelu, layerNorm } from "../../src/entries/nn.js";
import { randomFunction } from "../support/random-function.js";
import { ALL_ENGINES, CPU_ENGINES, checkedEngine, counting, expectFlat, expectValues, onEngines } from "./engines.js";

const ROUNDS = Number(process.env.ROUNDS ?? (process.env.STRIDEWISE_TEST_WEBGPU ? 1 : 3));

onEngines(ALL_ENGINES, (engine) => {
  it("gives what eager calls give, and writes what they write, however the tensors share memory", async () => {
    for (let seed = 0; seed < ROUNDS; seed++) {
      const [eager, compiled] = [false, true].map((compiles) =>
        engine().scope(() => {
          const memory = [0, 1, 2].map((i) => engine().normal([8, 4], { seed: 3 * seed + i }));
          const at = (i, row) => memory[i].narrow(0, row, 4);
          const fn = randomFunction(engine(), seed, [at(0, 1)]);
          using fast = engine().compile(fn);
          // biome-ignore format: apart, apart at other offsets, overlapping, the same, and overlapping the captured one
          const calls = [[at(1, 0), at(2, 4)], [at(2, 3), at(1, 1)], [at(1, 0), at(1, 2)], [at(1, 3), at(1, 3)], [at(0, 0), at(2, 0)]];
          const results = calls.flatMap((args) => (compiles ? fast : fn)(...args));
          return engine().concat([...results, ...memory]);
        }),
      );
      await expectFlat(compiled, [...(await eager.read())], 2e-4);
    }
  }, 600_000);

  it("raises the error of a bad index, even if nothing uses the rows, and then works again", async () => {
    using fast = engine().compile((x, indexes) => {
      x.pick(indexes);
      return x.neg();
    });
    const call = async (indexes) => fast(counting(engine(), 2, 2), engine().tensor(indexes, { dtype: "int32" })).read();
    await call([0, 1]);
    await expect(call([0, 7])).rejects.toThrow(/holds 7/);
    expect(await call([1, 1])).toHaveLength(4);
  });
});

onEngines(CPU_ENGINES, (engine) => {
  const vector = (...values) => engine().tensor(values);

  it("traces once for each set of shapes, dtypes and strides, and forgets the oldest", () => {
    const fn = vi.fn((x) => x.sum());
    using fast = engine().compile(fn, { maxPrograms: 3 });
    const x = counting(engine(), 3, 3);
    const sums = (...tensors) => tensors.map((tensor) => fast(tensor).item());
    expect(sums(x.select(0, 0), x.select(0, 2), x.select(1, 1), x, x.select(0, 1))).toEqual([3, 21, 12, 36, 12]);
    expect(fn).toHaveBeenCalledTimes(3);
    expect(sums(x.cast("float64"), x.select(0, 0), x.select(1, 0))).toEqual([36, 3, 9]);
    expect(fn).toHaveBeenCalledTimes(5);
  });

  it("takes and returns nested tensors, packed weights and plain values", async () => {
    using fast = engine().compile(({ x, layers }, name) => {
      const y = x.matmul(layers.get("w")[0]);
      return { [name]: [y, y, y.select(0, 1)], x, row: x.select(0, 0), packed: y.pack(), rank: y.rank };
    });
    for (const scale of [1, 2]) {
      const x = counting(engine(), 3, 2).narrow(0, 1, 2);
      const result = fast({ x, layers: new Map([["w", [engine().eye(2).mul(scale).pack()]]]) }, "y");
      await expectValues(result.y[2], [4 * scale, 5 * scale]);
      await expectValues(vector(1, 0).matmul(result.packed), [2 * scale, 3 * scale]);
      expect([result.y[0] === result.y[1], result.x === x, result.rank]).toEqual([true, true, 2]);
      result.row.fill(9);
      expect(x.get(0, 1)).toBe(9);
    }
  });

  it("tells apart triangle matrices of each kind", async () => {
    using fast = engine().compile((matrix) => engine().triangular(matrix.toDense().t()));
    const source = counting(engine(), 2, 2).add(1);
    await expectFlat(fast(engine().symmetric(source)).toDense(), [1, 0, 3, 4]);
    await expectFlat(fast(engine().triangular(source)).toDense(), [1, 0, 0, 4]);
  });

  it("follows a number that keeps changing without compiling for ever, and compiles one that settles", () => {
    const traced = [];
    using fast = engine().compile((x, rate) => {
      traced.push(String(x).includes("traced"));
      return x.mul(rate);
    });
    const rates = [...Array(20).keys(), ...Array(20).fill(0.5)];
    expect(rates.map((rate) => fast(vector(2), rate).item())).toEqual(rates.map((rate) => 2 * rate));
    expect([traced.filter(Boolean).length, traced.length]).toEqual([5, 24]);
  });

  it("notices when a tensor that it closes over is changed, swapped, resized or disposed", () => {
    const [w, sized] = [vector(1, 2), vector(0)];
    using fast = engine().compile(() => w.sum().mul(sized.size));
    expect(fast().item()).toBe(3);
    for (const [change, sum] of [
      [() => w.fill(2), 4],
      [() => w.swap(vector(5, 6)), 11],
      [() => w.resize([1]), 5],
      [() => sized.resize([3]), 15],
    ]) {
      change();
      expect(fast().item()).toBe(sum);
    }
    w.dispose();
    expect(fast).toThrow(DisposedError);
  });

  it("fills a cache through views of it with one program", async () => {
    const cache = engine().zeros([3, 2]);
    const fn = vi.fn((row, x) =>
      cache
        .sum()
        .add(row.copyFrom(x.mul(2)).sum())
        .add(cache.sum()),
    );
    using fast = engine().compile(fn);
    expect([0, 1, 2].map((i) => fast(cache.select(0, i), vector(i, 1)).item())).toEqual([4, 12, 24]);
    expect(fn).toHaveBeenCalledTimes(1);
  });

  it("draws new random values at each call, unless they have a seed", () => {
    using fast = engine().compile(() => [
      engine().uniform([4]),
      engine().normal([4]),
      engine().normal([4], { seed: 1 }),
    ]);
    const [first, second] = [fast(), fast()].map((tensors) => tensors.map((tensor) => tensor.toArray()));
    expect(first[0]).not.toEqual(second[0]);
    expect(first[1]).not.toEqual(second[1]);
    expect(second[2]).toEqual(engine().normal([4], { seed: 1 }).toArray());
  });

  it("draws with the shape and options that each maker was given", () => {
    using fast = engine().compile(() => {
      const [shape, range] = [[3], { low: 5, high: 6 }];
      const first = engine().integers(shape, range);
      [shape[0], range.low, range.high] = [1, 7, 8];
      return engine().concat([first, engine().integers(shape, range)]);
    });
    expect(fast().toArray()).toEqual([5, 5, 5, 7]);
  });

  it("inlines a compiled function that another calls", () => {
    const w = vector(3);
    using inner = engine().compile((x) => x.mul(w));
    using outer = engine().compile((x) => inner(inner(x)));
    expect([inner(vector(1)).item(), outer(vector(1)).item()]).toEqual([3, 9]);
    w.fill(2);
    expect(outer(vector(1)).item()).toBe(4);
  });

  it("refuses what a program could not repeat, and leaves everything as it was", () => {
    const [x, w] = [vector(1), vector(2)];
    const before = engine().memory().liveBytes;
    for (const [fn, type, message] of [
      [(a) => a.x.neg().item(), UnsupportedError, /item needs a tensor's values, but the function is being traced/],
      [() => w.toArray(), UnsupportedError, /being traced/],
      [(a) => a.x.sharesMemory(w), UnsupportedError, /cannot be traced/],
      [() => w.dispose(), UnsupportedError, /cannot dispose/],
      [(a) => a.x.dispose(), UnsupportedError, /cannot dispose/],
      [(a) => a.x.resize([2]), UnsupportedError, /cannot resize/],
      [() => w.neg().swap(w), UnsupportedError, /cannot swap/],
      [(a) => Object.assign(a, { x: a.x.neg() }), UnsupportedError, /cannot change the arrays and objects/],
      [(a) => a.x.read(), ArgumentError, /synchronous/],
      [() => new Date(), ArgumentError, /results of a traced function cannot hold/],
    ]) {
      using fast = engine().compile(fn);
      expect(() => fast({ x })).toThrow(type);
      expect(() => fast({ x })).toThrow(message);
    }
    expect(() => engine().compile(() => 0)(new Float32Array(1))).toThrow(/arguments of a traced function cannot hold/);
    expect([x.item(), w.item(), engine().memory().liveBytes]).toEqual([1, 2, before]);
  });

  it("stops before a sum that does not fit is written to an int32 tensor", () => {
    const total = engine().zeros([], { dtype: "int32" });
    using fast = engine().compile((x) => x.sum({ out: total }));
    const call = (...values) => fast(engine().tensor(values, { dtype: "int32" }));
    expect(call(2 ** 31 - 2, 1)).toBe(total);
    expect(() => call(2 ** 31 - 1, 1)).toThrow(/the sum 2147483648 does not fit/);
    expect(total.item()).toBe(2 ** 31 - 1);
  });

  it("traces the functions of the other entries, and raises their errors", async () => {
    const fn = (a) => {
      const x = gelu(layerNorm(solve(a, a.sort().take([1, 0], { axis: 0 }))));
      return rfft(attention(x, x, a, { causal: true })).re.add(a.norm());
    };
    using fast = engine().compile(fn);
    for (const seed of [1, 2]) {
      const a = engine().normal([2, 2], { seed });
      await expectFlat(fast(a), [...fn(a).toTypedArray()], 1e-6);
    }
    expect(() => fast(engine().ones([2, 2]))).toThrow(/singular/);
  });

  it("explains a traced tensor that is used afterwards", () => {
    const leaked = [];
    using fast = engine().compile((x) => leaked.push(x, x.neg()));
    fast(vector(1));
    for (const tensor of leaked) expect(() => tensor.add(1)).toThrow(/made while a function was traced/);
  });

  it("holds its memory flat, and gives it all back", () => {
    const [x, indexes] = [counting(engine(), 2, 2), engine().tensor([0, 5], { dtype: "int32" })];
    const live = () => engine().memory().liveBytes;
    const before = live();
    const fast = engine().compile((x, i) =>
      x
        .softmax()
        .add(engine().normal([2]))
        .add(vector(1, 2))
        .pick(i),
    );
    const call = () => engine().scope(() => void fast(x, indexes.clamp(0, 1)));
    call();
    const warm = live();
    call();
    expect(() => fast(x, indexes)).toThrow(ArgumentError);
    expect(live()).toBe(warm);
    fast.dispose();
    expect(live()).toBe(before);
    expect(call).toThrow(/compiled function was used after it was disposed/);
  });
});

it("fuses chains, reductions and products, and drops dead ops and copies", async () => {
  const programs = [];
  const prepare = (program) => programs.push(program.map(({ kind }) => kind)) && { run() {}, dispose() {} };
  using engine = await checkedEngine({ backend: "js" }, { prepare, bindsSlots: true });
  const [x, w, b] = [engine.ones([2, 3, 4]), engine.ones([4, 4]), engine.ones([4])];
  for (const fn of [
    () => x.mul(b).add(1).tanh().sub(x).abs().sum({ axis: 1 }),
    () => x.clone().matmul(w).mul(0.5).add(b).relu().add(x),
    () => [x.exp().softmax(), x.add(b).permute([2, 0, 1]).contiguous().neg()][1],
    () =>
      [1, 2, 3].reduce(
        (y, i) =>
          y
            .mul(y.sigmoid())
            .add(i)
            .mul(i + 0.5)
            .sub(x),
        x,
      ),
    () => w.copyFrom(w.mul(0.9).add(engine.ones([4, 4]).mul(w.sqrt()))),
  ]) {
    engine.compile(fn)();
  }
  expect(programs).toEqual([["reduce"], ["gemm"], ["map"], ["map"], ["map"]]);
});

it("gives the same bits with threads, and after the memory has grown", async () => {
  const results = [];
  for (const threads of [1, 2]) {
    using engine = await createEngine({ threads });
    const w = engine.normal([128, 128], { seed: 1 });
    using fast = engine.compile((x) => x.matmul(w).relu().mul(x).tanh().sum({ axis: 0 }));
    fast(engine.zeros([512, 128]));
    engine.empty([2 ** 22]);
    results.push(fast(engine.normal([512, 128], { seed: 2 })).toArray());
  }
  expect(results[1]).toEqual(results[0]);
  expect(results[0].every((sum) => sum !== 0)).toBe(true);
});
