import { Random } from "../../src/base/random.js";

/**
 * A seeded function of 4×4 tensors that chains views, arithmetic, reductions and products, and writes into whatever it
 * has, arguments and `captured` included. Its values stay small, and it has no step that magnifies a rounding error.
 */
export function randomFunction(engine, seed, captured, steps = 12) {
  return (...args) => {
    const random = new Random(seed);
    const pick = (choices) => choices[random.integer(choices.length)];
    const pool = [...captured, ...args];
    const recent = () => (random.integer(3) ? pool.at(-1) : pick(pool));
    const writable = (tensor) =>
      pick([() => tensor, () => tensor, () => tensor.t(), () => tensor.slice(0, undefined, undefined, -1)])();
    const seen = (tensor) =>
      pick([
        () => tensor,
        () => tensor,
        () => writable(tensor),
        () => tensor.select(random.integer(2), random.integer(4)).expand([4, 4]),
        () => tensor.narrow(1, random.integer(4), 1).expand([4, 4]),
        () => tensor.diagonal().expand([4, 4]),
        () => tensor.contiguous().reshape([2, 2, 4]).permute([1, 0, 2]).contiguous().reshape([4, 4]),
        () => tensor.contiguous().reshape([16]).narrow(0, random.integer(6), 10).unfold(0, 4, 2),
      ])();
    const whole = (tensor) => tensor.expand([4, 4]).clone();
    for (let step = 0; step < steps; step++) {
      const [a, b] = [seen(recent()), seen(pick(pool))];
      const options = random.integer(4) ? {} : { out: writable(pick(pool)) };
      const axes = { axis: random.integer(2), keepDims: true };
      const next = pick([
        () => a[pick(["add", "sub", "maximum"])](b, options),
        () => a.mul(b.tanh(), options),
        () => a.mul(a.sigmoid(), options),
        () => a.mul(pick([0.5, -0.25, 0]), options),
        () => a[pick(["neg", "abs", "relu", "tanh"])](options),
        () => a.sub(a[pick(["mean", "max"])](axes), options),
        () => whole(a.tanh().dot(b.tanh(), axes)),
        () => whole(a.tanh().variance(axes)),
        () => a.matmul(b.tanh(), { ...options, alpha: 0.25, beta: options.out ? pick([0, 0.5]) : 0 }),
        () => a.tanh().matmul(b.tanh().pack()).add(b.select(0, 1)).relu(options),
        () => b.sub(a.tanh().reshape([4, 4]).matmul(b.tanh()).mul(0.5), options),
        () => a.softmax(options),
        () => a.clone(),
        () => a.take(engine.tensor([3, 0, 0, 1], { dtype: "int32" }), { axis: axes.axis, ...options }),
        () => writable(pick(pool)).put([2, 0, 2], a.narrow(0, 0, 3), { axis: 0, accumulate: axes.axis === 0 }),
        () => a.sort(options),
        () => engine.concat([a.tanh().matmul(b.tanh()).narrow(1, 0, 1), b.narrow(1, 1, 3)], { axis: 1, ...options }),
        () => engine.full([4, 4], 0.3).add(engine.arange(4), options),
        () => engine.zeros([4, 4]).copyRows(a, [2, -1, 0, 2]),
        () =>
          whole(engine.tensor([1, 2, -3, 4], { dtype: "int32" }))
            .cast(a.dtype)
            .mul(a.tanh()),
        () => writable(pick(pool)).copyFrom(a),
        () => {
          const target = pick(pool);
          target.narrow(0, 1, 2).copyFrom(a.narrow(0, 0, 2));
          return target;
        },
      ])();
      pool.push(next);
    }
    return [pool.at(-1), pick(pool), pick(pool).t()];
  };
}
