import { expect, it, vi } from "vitest";
import { ArgumentError, DisposedError, ShapeError } from "../../src/base/errors.js";
import { readSafetensors, writeSafetensors } from "../../src/entries/io.js";
import { DivergenceError, Optimizer } from "../../src/entries/train.js";
import { ALL_ENGINES, CPU_ENGINES, expectValues, onEngines } from "../tensor/engines.js";

const schedule = (steps) => 0.1 / (1 + steps);

/** Steps on Σ x², by the textbook's formulas. */
function byHand(start, { kind, momentum = 0, l2Regularize = 0, maxGradientNorm = Infinity }, rates) {
  let [x, mean, square] = [start, [0, 0, 0], [0, 0, 0]];
  for (const [t, rate] of rates.entries()) {
    const clip = Math.min(1, maxGradientNorm / (2 * Math.hypot(...x)));
    const g = x.map((value) => 2 * value * (clip + l2Regularize));
    mean = mean.map((m, i) => (kind === "adam" ? 0.9 * m + 0.1 * g[i] : momentum * m + g[i]));
    square = square.map((s, i) => 0.999 * s + 0.001 * g[i] ** 2);
    const adam = (i) => mean[i] / (1 - 0.9 ** (t + 1)) / (Math.sqrt(square[i] / (1 - 0.999 ** (t + 1))) + 1e-8);
    x = x.map((value, i) => value - rate * (kind === "adam" ? adam(i) : mean[i]));
  }
  return x;
}

function start(engine, options, dtype = "float32") {
  const x = engine.tensor([1, -2, 3], { dtype });
  const parameters = { head: x.narrow(0, 0, 1), tail: [x.narrow(0, 1, 2)] };
  const optimizer = new Optimizer(engine, parameters, { learningRate: schedule, ...options });
  const loss = ({ head, tail }) => head.dot(head).add(tail[0].dot(tail[0]));
  return { x, parameters, optimizer, step: vi.fn(() => optimizer.step(engine.valueAndGrad(loss)(parameters).grad)) };
}

onEngines(ALL_ENGINES, (engine) => {
  it.each([{ kind: "sgd" }, { kind: "sgd", momentum: 0.9, maxGradientNorm: 5 }, { kind: "adam", l2Regularize: 0.1 }])(
    "%j follows its schedule and a new rate, eagerly and with one compilation",
    async (options) => {
      const { x, optimizer, step } = start(engine(), options);
      using twice = engine().compile(() => [step(), step()]);
      step();
      twice();
      optimizer.learningRate = 0.2;
      twice();
      await expectValues(x, byHand([1, -2, 3], options, [...[0, 1, 2].map(schedule), 0.2, 0.2]), 1e-5);
      expect([optimizer.steps, step.mock.calls.length]).toEqual([5, 3]);
    },
  );
});

onEngines({ wasm: CPU_ENGINES.wasm }, (engine) => {
  it("goes on from a saved state as the run itself does, in float64 too", async () => {
    const [first, second] = [0, 1].map(() => start(engine(), { kind: "adam" }, "float64"));
    first.step();
    const saved = await first.optimizer.save();
    expect([...saved.keys()]).toEqual([
      "steps",
      "mean of head",
      "square of head",
      "mean of tail.0",
      "square of tail.0",
    ]);
    second.optimizer.restore(readSafetensors(writeSafetensors(saved)));
    second.x.copyFrom(first.x);
    for (const run of [first, second]) run.step();
    expect(second.x.toArray()).toEqual(first.x.toArray());
    await expectValues(second.x, byHand([1, -2, 3], { kind: "adam" }, [0, 1].map(schedule)), 1e-12);
    expect(() => start(engine(), { kind: "sgd" }).optimizer.restore(saved)).toThrow(/mean of head is of shape \[1\]/);
  });

  it("changes and counts nothing when a step diverges or its function fails", async () => {
    const { x, parameters, optimizer, step } = start(engine(), { kind: "adam" });
    step();
    const before = [x.toArray(), await optimizer.save()];
    using compiled = engine().compile((factor, index) => optimizer.step({ ...parameters, head: factor.take(index) }));
    const call = (factor, index) => compiled(engine().tensor([factor]), engine().tensor([index], { dtype: "int32" }));
    expect(() => call(Number.NaN, 0)).toThrow(DivergenceError);
    expect(() => call(1, 5)).toThrow(/holds 5/);
    expect([x.toArray(), await optimizer.save()]).toEqual(before);
  });

  it("refuses changes that a step would miss", () => {
    const [parameters, one] = [{ x: engine().zeros([]) }, engine().ones([])];
    using optimizer = new Optimizer(engine(), parameters, { kind: "sgd", learningRate: 1 });
    using setRate = engine().compile((learningRate) => void Object.assign(optimizer, { learningRate }));
    expect(() => setRate(2)).toThrow(/learningRate outside/);
    parameters.x = one;
    expect(() => optimizer.step({ x: one })).toThrow(/x has been replaced/);
  });

  it("follows the schedule through nested traces", () => {
    const [x, one] = [engine().zeros([]), engine().ones([])];
    using optimizer = new Optimizer(engine(), x, { kind: "sgd", learningRate: (steps) => 10 ** steps });
    const nested = engine().valueAndGrad((it) => optimizer.step(one) ?? it);
    using twice = engine().compile(() => [optimizer.step(one), nested(one)]);
    twice();
    expect(x.item()).toBe(-11);
  });

  it("refuses bad parameters, gradients and options, outlives a scope, and frees its memory", () => {
    const x = engine().ones([2]);
    const [wide, bytes, options] = [x.cast("float64"), x.cast("uint8"), { kind: "adam", learningRate: 1 }];
    const { liveBytes } = engine().memory();
    for (const parameters of [[x, x], [x, wide], bytes, [], 3, { x, bias: 0 }]) {
      expect(() => new Optimizer(engine(), parameters, options)).toThrow(ArgumentError);
    }
    for (const bad of [{ kind: "lion" }, { momentum: 0.5 }, { learningRate: -1 }, { l2Regularize: -1 }, { rate: 1 }]) {
      expect(() => new Optimizer(engine(), x, { ...options, ...bad })).toThrow(ArgumentError);
    }
    const optimizer = engine().scope(() => new Optimizer(engine(), { x }, options));
    expect(() => optimizer.step({ y: x })).toThrow(ShapeError);
    optimizer.step({ x });
    expect(optimizer.gradientNorm.item()).toBeCloseTo(Math.SQRT2);
    optimizer.dispose();
    expect(() => optimizer.step({ x })).toThrow(DisposedError);
    expect(engine().memory().liveBytes).toBe(liveBytes);
  });
});
