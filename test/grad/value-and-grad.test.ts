import { expect, it, vi } from "vitest";
import { ArgumentError, LinearAlgebraError, ShapeError, UnsupportedError } from "../../src/base/errors.js";
import { createEngine } from "../../src/entries/index-node.js";
import { det, qr } from "../../src/entries/linalg.js";
import { dropout } from "../../src/entries/nn.js";
import { randomFunction } from "../support/random-function.js";
import { ALL_ENGINES, CPU_ENGINES, expectFlat, expectValues, onEngines } from "../tensor/engines.js";

const ROUNDS = Number(process.env.ROUNDS ?? 3);

onEngines(ALL_ENGINES, (engine) => {
  it("composes with compile either way round, and with itself", async () => {
    const cubes = (x) => x.mul(x).mul(x).sum();
    const slope = (fn) => (x) => engine().valueAndGrad(fn)(x).grad.sum();
    using inside = engine().compile(cubes);
    using outside = engine().compile(engine().valueAndGrad(slope(inside)));
    for (const first of [1, 4]) {
      const x = engine().tensor([first, 2]);
      await expectValues(engine().valueAndGrad(inside)(x).grad, [3 * first ** 2, 12]);
      await expectValues(outside(x).grad, [6 * first, 12]);
      await expectValues(engine().valueAndGrad(slope(slope(cubes)))(x).grad, [6, 6]);
    }
  });

  it("stops a gradient, at every level", async () => {
    const fn = (x) => x.square().mul(engine().stopGradient(x)).sum();
    const { value, grad } = engine().valueAndGrad((x) => engine().valueAndGrad(fn)(x).grad.sum())(engine().tensor([3]));
    await expectValues(value, 18);
    await expectValues(grad, [6]);
  });
});

onEngines({ wasm: CPU_ENGINES.wasm }, (engine) => {
  const vector = (...values) => engine().tensor(values);
  const gradOf = (fn, ...args) => engine().valueAndGrad(fn)(...args).grad;

  it("shapes the gradient as the first argument, and passes on other results", () => {
    const parameters = { layers: [vector(1, 2), vector(3)], unused: new Map([["u", vector(4, 5)]]), bias: undefined };
    const fn = ({ layers: [a, b] }, factor) => ({ value: a.mul(b).sum().mul(factor), best: a.argmax(), note: "x" });
    const { value, grad, best, note } = engine().valueAndGrad(fn)(parameters, 2);
    expect([value.item(), best.item(), note]).toEqual([18, 1, "x"]);
    expect([...grad.layers, grad.unused.get("u")].map((g) => g.toArray())).toEqual([[6, 6], [6], [0, 0]]);
  });

  it("gives each element of a strided, broadcast or repeated argument its own gradient", async () => {
    const x = vector(1, 2, 3);
    const weights = engine().arange(6).reshape([3, 2]);
    for (const view of [x.expand([2, 3]).t(), engine().ones([3, 4]).flip().slice(1, 0, 4, 2)]) {
      const grad = gradOf((it) => it.mul(weights).sum(), view);
      expect([grad.toArray(), grad.isContiguous]).toEqual([weights.toArray(), true]);
    }
    const [first, second] = gradOf(([a, b]) => a.mul(b.square()).mul(x).sum(), [x, x]);
    await expectValues(first, [1, 8, 27]);
    await expectValues(second, [2, 16, 54]);
    await expectValues(
      gradOf((it) => it.sum(), engine().zeros([0])),
      [],
    );
  });

  it("keeps an inner gradient apart from an outer one that it closes over", async () => {
    await expectValues(
      gradOf((x) => x.mul(gradOf((y) => x.add(y).mul(x).sum(), x)).sum(), vector(3)),
      [6],
    );
  });

  it("converts between dtypes, and takes integers as constants", async () => {
    const grad = gradOf((x) => x.cast("float64").square().add(x.cast("int32")).sum(), vector(1.5, 2));
    expect(grad.dtype).toBe("float32");
    await expectValues(grad, [3, 4]);
  });

  it("shares the gradient among equal extremes, and gives 0 for the norm of 0", async () => {
    await expectValues(
      gradOf((x) => x.max(), vector(2, 1, 2)),
      [0.5, 0, 0.5],
    );
    for (const p of [1, 2, 3])
      await expectValues(
        gradOf((x) => x.norm({ p }), vector(0, 0)),
        [0, 0],
      );
    await expectValues(
      gradOf((x) => x.std(), vector(2, 2)),
      [0, 0],
    );
  });

  it("runs the function once for each call, with its closure as it then is", async () => {
    const [calls, x] = [vector(0), vector(3)];
    let factor = 1;
    const fn = vi.fn((it) =>
      it
        .mul(calls.add(1, { out: calls }))
        .mul(factor)
        .mul(it, { out: it })
        .sum(),
    );
    const differentiated = engine().valueAndGrad(fn);
    await expectValues(differentiated(x).grad, [6]);
    factor = 10;
    await expectValues(differentiated(x).grad, [360]);
    expect([fn.mock.calls.length, calls.item(), x.item()]).toEqual([2, 2, 1620]);
  });

  it("draws new random numbers at each compiled call, and differentiates with those", () => {
    using fn = engine().compile(engine().valueAndGrad((x) => x.mul(engine().uniform([1])).sum()));
    const [first, second] = [0, 1].map(() => fn(vector(1)));
    expect(first.grad.item()).toBe(first.value.item());
    expect(second.grad.item()).not.toBe(first.grad.item());
  });

  it("draws a new dropout mask at each compiled call", () => {
    using fn = engine().compile(engine().valueAndGrad((x) => dropout(x, 0.5).sum()));
    const [first, second] = [0, 1].map(() => fn(engine().ones([64])));
    expect(first.grad.sum().item()).toBe(first.value.item());
    expect(second.grad.toArray()).not.toEqual(first.grad.toArray());
  });

  it("follows random functions that write in place", async () => {
    const float64 = { dtype: "float64" };
    const wide = {
      tensor: (...args) => engine().tensor(...args),
      concat: (...args) => engine().concat(...args),
      ...Object.fromEntries(
        ["full", "arange", "zeros"].map((name) => [name, (...args) => engine()[name](...args, float64)]),
      ),
    };
    for (let seed = 0; seed < ROUNDS; seed++) {
      const [a, b, c, direction] = [0, 1, 2, 3].map((i) => engine().normal([4, 4], { seed: 4 * seed + i, ...float64 }));
      const loss = (x) =>
        engine()
          .concat(randomFunction(wide, seed, [c.clone()])(x.clone(), b.clone()))
          .tanh()
          .sum();
      const [before, after] = [-1e-7, 1e-7].map((step) => loss(a.add(direction.mul(step))).item());
      await expectFlat(gradOf(loss, a).mul(direction).sum(), [(after - before) / 2e-7], 1e-5);
    }
  }, 600_000);

  it("refuses what has no derivative only on the way to the value, and leaves nothing behind", () => {
    const [x, buffer] = [engine().uniform([3, 2], { seed: 0 }), engine().zeros([3, 2])];
    const [row, int8, singular] = [buffer.select(0, 0), x.t().pack({ precision: "int8" }), engine().ones([2, 2])];
    const dependent = x.narrow(1, 0, 1).mul(engine().tensor([1, 2]));
    const { liveBytes } = engine().memory();
    // biome-ignore format: a table
    for (const [fn, argument, type, message] of [
      [(it) => qr(it, { mode: "complete" }).q.sum(), x, UnsupportedError, /complete qr/],
      [(it) => x.t().matmul(it.pack({ precision: "int8" })).sum(), x, UnsupportedError, /int8/],
      [(it) => it.matmul(int8).sum(), x, UnsupportedError, /int8/],
      [(it) => buffer.copyFrom(it) && row.sum(), x, UnsupportedError, /another view/],
      [(it) => it.mul(it.sum().item()), x, UnsupportedError, /traced/],
      [det, singular, LinearAlgebraError, /singular/],
      [(it) => it, x, ShapeError, /\[3, 2\]/],
      [(it) => it.argmax(), x, ArgumentError, /must return a float/],
      [() => 1, x, ArgumentError, /must return a float/],
      [async (it) => it.sum(), x, ArgumentError, /synchronous/],
      [(it) => it.x.sum(), { x, scale: 2 }, ArgumentError, /first argument/],
      [(it) => it.a.mul(x).sum(), { a: row, b: x }, ArgumentError, /closes over/],
      [(it) => qr(it).q.sum(), dependent, LinearAlgebraError, /singular/],
      [(it) => it, int8, ArgumentError, /first argument/],
    ]) {
      expect(() => gradOf(fn, argument)).toThrow(type);
      expect(() => gradOf(fn, argument)).toThrow(message);
    }
    const complete = (it) => qr(it, { mode: "complete" }).q.sum();
    engine().scope(
      () => void gradOf((it) => ({ value: it.sum().mul(engine().stopGradient(complete(it))), q: complete(it) }), x),
    );
    expect(engine().memory().liveBytes).toBe(liveBytes);
  });
});

it("gives the same bits with threads", async () => {
  const results = [];
  for (const threads of [1, 2]) {
    using engine = await createEngine({ threads });
    const [table, w] = [1, 2].map((seed) => engine.normal([256, 256], { seed, std: 0.1 }));
    const rows = engine.integers([512], { high: 256, seed: 3 });
    const loss = ([a, b]) => a.take(rows, { axis: 0 }).matmul(b).add(b.select(0, 0)).softmax().square().sum();
    results.push(Buffer.from(engine.concat(engine.valueAndGrad(loss)([table, w]).grad).toTypedArray().buffer));
    expect(engine.info.threads).toBe(threads);
  }
  expect([results[0].equals(results[1]), results[0].some(Boolean)]).toEqual([true, true]);
});
