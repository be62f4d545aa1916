// Sorting a million values, and reading and writing by indexes, against the other array libraries and plain JavaScript.

import { arrayPeers } from "../contestants/arrays.js";
import { handWritten } from "../contestants/hand-written.js";
import { allocating, inPlace } from "../contestants/stridewise.js";
import { randomIntegers, randomMatrix } from "../harness/inputs.js";

const MILLION = 1_000_000;

/** `loop` is the name of a hand-written one, and its arguments after the input. */
function sorting(name, [rows, cols], target, { ours, loop, ...peers }) {
  return {
    name: `indexing/${name}`,
    async measure(context) {
      const input = randomMatrix(rows, cols, 1);
      const engine = await context.engine();
      const x = engine.tensor(input);
      const subject = allocating("stridewise", () => engine.scope(() => ours(x)));
      const plain = await handWritten(context, "plain JavaScript", loop[0], input, ...loop.slice(1));
      const rivals = [plain, ...(await arrayPeers(context, [input], peers))];
      return (await context.race([subject, ...rivals])).speeds(subject, rivals, target);
    },
  };
}

// numpy-ts has no topk, and partitions in its place. TensorFlow.js has no sort, and takes a topk of everything.
const topk = (k) =>
  sorting(`topk-${k}`, [1, MILLION], 1.3, {
    ours: (x) => x.topk(k).values,
    loop: ["largest", k],
    tensorflow: (tf, x) => tf.topk(x, k),
    numpy: (np, x) => np.flip(np.sort(np.partition(x, MILLION - k).slice(":", `${MILLION - k}:`))),
    jax: ({ lax }, x) => lax.topK(x, k),
  });

const sort = (name, shape, target) =>
  sorting(name, shape, target, {
    ours: (x) => x.sort(),
    loop: ["sortedRows"],
    tensorflow: (tf, x) => tf.tidy(() => tf.reverse(tf.topk(x, shape[1]).values, -1)),
    numpy: (np, x) => np.sort(x),
    jax: ({ numpy }, x) => numpy.sort(x),
  });

const [WORDS, WIDTH, TOKENS] = [32_000, 384, 4096];

/** Rows of an embedding table. `call` and the loop write into memory that they keep. */
function embedding(name, loop, shapes, call, target) {
  return {
    name: `indexing/${name}-${TOKENS}x${WIDTH}`,
    async measure(context) {
      const [out, source] = shapes.map((rows, seed) => randomMatrix(rows, WIDTH, seed + 1));
      const indexes = randomIntegers(TOKENS, WORDS, 3);
      const engine = await context.engine();
      const tensors = [out, source, indexes].map((data) => engine.tensor(data));
      const ours = inPlace("stridewise", () => call(...tensors));
      const plain = await handWritten(context, "plain JavaScript", loop, out.data, source.data, WIDTH, indexes);
      const standings = await context.race([ours, plain], { work: (4 * TOKENS * WIDTH) / 1e9, unit: "GB" });
      return [standings.speed(ours, plain, target)];
    },
  };
}

export const indexing = [
  sort("sort", [1, MILLION], 1.3),
  sort("sort-1000x1000", [1000, 1000]),
  sorting("argsort", [1, MILLION], undefined, {
    ours: (x) => x.argsort(),
    loop: ["sortedPositions"],
    numpy: (np, x) => np.argsort(x),
    jax: ({ numpy }, x) => numpy.argsort(x),
  }),
  topk(10),
  topk(1000),
  embedding("take", "copyRows", [TOKENS, WORDS], (out, table, ids) => table.take(ids, { axis: 0, out }), 1),
  embedding(
    "put-accumulate",
    "addToRows",
    [WORDS, TOKENS],
    (table, rows, ids) => table.put(ids, rows, { axis: 0, accumulate: true }),
    1,
  ),
];
