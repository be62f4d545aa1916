// Everyday array work on a million values, against the other array libraries and a plain loop.

import { arrayPeers } from "../contestants/arrays.js";
import { handWritten } from "../contestants/hand-written.js";
import { allocating } from "../contestants/stridewise.js";
import { randomMatrix } from "../harness/inputs.js";

const MILLION = 1_000_000;

/** The loop writes into an array that it keeps, and the libraries make a new one. */
function computing(name, [rows, cols], { ours, loop, result, ...peers }) {
  return {
    name: `arrays/${name}`,
    async measure(context) {
      const input = randomMatrix(rows, cols, 1);
      const x = (await context.engine()).tensor(input);
      const subject = allocating("stridewise", () => ours(x));
      const plain = await handWritten(context, "hand-written loop", loop, result(), input);
      const rivals = await arrayPeers(context, [input], peers);
      const standings = await context.race([subject, plain, ...rivals]);
      return [standings.speed(subject, plain, 1), ...standings.speeds(subject, rivals)];
    },
  };
}

export const arrays = [
  computing("pow-2", [1000, 1000], {
    ours: (x) => x.pow(2),
    loop: "squares",
    result: () => new Float32Array(MILLION),
    tensorflow: (tf, x) => tf.square(x),
    numpy: (np, x) => np.square(x),
    jax: ({ numpy }, x) => numpy.square(x),
  }),
  computing("argmin-125000x8", [MILLION / 8, 8], {
    ours: (x) => x.argmin({ axis: 1 }),
    loop: "rowArgmins",
    result: () => new Int32Array(MILLION / 8),
    tensorflow: (tf, x) => tf.argMin(x, 1),
    numpy: (np, x) => np.argmin(x, 1),
    jax: ({ numpy }, x) => numpy.argmin(x, 1),
  }),
  computing("sum-333333x3", [333_333, 3], {
    ours: (x) => x.sum({ axis: 1 }),
    loop: "shortRowSums",
    result: () => new Float32Array(333_333),
    tensorflow: (tf, x) => tf.sum(x, 1),
    numpy: (np, x) => np.sum(x, 1),
    jax: ({ numpy }, x) => numpy.sum(x, 1),
  }),
  {
    name: "arrays/normal",
    async measure(context) {
      const engine = await context.engine();
      const peers = await arrayPeers(context, [], {
        tensorflow: (tf) => tf.randomNormal([MILLION], 0, 1, "float32", 1),
        numpy: (np) => np.random.default_rng(1).standard_normal(MILLION),
        jax: ({ random }) => random.normal(random.key(1), [MILLION]),
      });
      // Each has its own generator, so they can agree only on the mean and the mean square.
      const [ours, ...rivals] = [allocating("stridewise", () => engine.normal([MILLION], { seed: 1 })), ...peers].map(
        (contestant) => ({ ...contestant, read: async (out) => moments(await contestant.read(out)) }),
      );
      return (await context.race([ours, ...rivals], { tolerance: 0.01 })).speeds(ours, rivals, 1);
    },
  },
  {
    name: "arrays/toArray-1000x1000",
    async measure(context) {
      const input = randomMatrix(1000, 1000, 1);
      const x = (await context.engine()).tensor(input);
      const work = { tensorflow: (_, x) => x.arraySync(), numpy: (_, x) => x.toArray(), jax: (_, x) => x.js() };
      const peers = await arrayPeers(context, [input], work, { jit: false });
      const [ours, ...rivals] = [{ name: "stridewise", run: () => x.toArray() }, ...peers].map((contestant) => ({
        ...contestant,
        release: undefined,
        read: (rows) => rows.flat(),
      }));
      return (await context.race([ours, ...rivals])).speeds(ours, rivals, 1);
    },
  },
];

function moments(values) {
  return [1, 2].map((power) => values.reduce((sum, value) => sum + value ** power, 0) / values.length);
}
