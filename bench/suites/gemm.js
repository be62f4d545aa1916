// The float32 matrix product, named m×k×n. Our side allocates its result and packs `b` in every call.

import { arrayPeers } from "../contestants/arrays.js";
import { handWritten } from "../contestants/hand-written.js";
import { registerLoop } from "../contestants/register-loop.js";
import { allocating, stridewise } from "../contestants/stridewise.js";
import { randomMatrix } from "../harness/inputs.js";
import { rehearse } from "../harness/race.js";

const AHEAD_OF_PEERS = { node20: 1.4, node: 1.7, chromium: 1.5 };

const SHAPES = [
  ...[256, 512, 1024, 2048].map((size) => [size, size, size]),
  [333, 517, 259],
  [93, 1111, 333],
  [50, 1536, 320],
  [50, 320, 1536],
  [1000, 64, 1000],
];

/** The operands of a product, and its size for a race. */
export function product(m, k, n) {
  return { a: randomMatrix(m, k, 1), b: randomMatrix(k, n, 2), size: { work: (2 * m * k * n) / 1e9, unit: "GFLOP" } };
}

const productsOn = (libraries, a, b) => Promise.all(libraries.map((library) => library.matmul(a, b)));

let rehearsed = false;

async function peersOn(context, a, b) {
  const peers = await context.peers();
  if (!rehearsed) {
    const tiny = product(4, 4, 4);
    const contestants = await productsOn([stridewise(await context.engine()), ...peers], tiny.a, tiny.b);
    await rehearse(contestants);
    for (const contestant of contestants) await contestant.dispose?.();
    rehearsed = true;
  }
  return productsOn(peers, a, b);
}

/** Many small products, or one that is tall and thin. The loop writes into an array that it keeps. */
function small(name, aShape, bShape, [count, m, k, n]) {
  return {
    name: `gemm/${name}`,
    async measure(context) {
      const a = { shape: aShape, data: randomMatrix(count * m, k, 1).data };
      const b = { shape: bShape, data: randomMatrix(count * k, n, 2).data };
      const ours = stridewise(await context.engine()).matmul(a, b);
      const out = new Float32Array(count * m * n);
      const loop = await handWritten(context, "hand-written loop", "products", out, a.data, b.data, m, k, n);
      const rivals = [loop, ...(await arrayPeers(context, [a, b], { numpy: (np, x, y) => np.matmul(x, y) }))];
      return (await context.race([ours, ...rivals])).speeds(ours, rivals, 1);
    },
  };
}

/** A few rows by 32 MB of weights as they lie, against a sum that only reads them. */
function decoding(rows, transposed) {
  return {
    name: `gemm/unpacked-${rows}x2048x4096${transposed ? "-transposed" : ""}`,
    async measure(context) {
      const engine = await context.engine();
      const { a, b } = product(rows, 2048, 4096);
      const [x, stored] = [engine.tensor(a), engine.tensor(b)];
      const weights = transposed ? stored.reshape([4096, 2048]).t() : stored;
      const ours = allocating("stridewise", () => x.matmul(weights));
      const reading = { ...allocating("a sum of the weights", () => stored.sum()), read: undefined };
      const standings = await context.race([ours, reading], { work: b.data.byteLength / 1e9, unit: "GB" });
      return [standings.speed(ours, reading, rows === 1 ? 0.8 : undefined)];
    },
  };
}

/** Weights are packed beforehand on all sides. */
function int8(shape) {
  return {
    name: `gemm/int8-${shape.join("x")}`,
    async measure(context) {
      const { a, b, size } = product(...shape);
      const engine = await context.engine();
      const x = engine.tensor(a);
      const [ours, floats] = ["int8", "float32"].map((precision) => {
        const weights = engine.tensor(b).pack({ precision });
        return allocating(precision, () => x.matmul(weights));
      });
      const peer = await (await context.peers()).find(({ int8Matmul }) => int8Matmul).int8Matmul(a, b);
      const standings = await context.race([floats, ours, peer], { ...size, tolerance: 0.03 });
      return [standings.speed(ours, floats, 1.7), standings.speed(ours, peer, 1.5)];
    },
  };
}

export const gemm = [
  ...SHAPES.map((shape) => ({
    name: `gemm/${shape.join("x")}`,
    async measure(context) {
      const { a, b, size } = product(...shape);
      const ours = stridewise(await context.engine()).matmul(a, b);
      const rivals = await peersOn(context, a, b);
      const standings = await context.race([ours, ...rivals], size);
      return standings.speeds(ours, rivals, AHEAD_OF_PEERS[context.runtime]);
    },
  })),
  small("10000-of-3x3x3", [10_000, 3, 3], [10_000, 3, 3], [10_000, 3, 3, 3]),
  small("1000-of-16x16x16", [1000, 16, 16], [1000, 16, 16], [1000, 16, 16, 16]),
  small("720x1280x3-by-3", [720, 1280, 3], [3], [1, 720 * 1280, 3, 1]),
  ...[
    [512, 512, 512],
    [50, 1536, 320],
    [50, 320, 1536],
    [8, 1536, 1536],
    [1, 2048, 4096],
  ].map(int8),
  ...[1, 2, 4].flatMap((rows) => [decoding(rows, false), decoding(rows, true)]),
  {
    name: "gemm/packed-1x512x2048",
    async measure(context) {
      const { a, b, size } = product(1, 512, 2048);
      const engine = await context.engine();
      const [row, weights] = [engine.tensor(a), engine.tensor(b).pack()];
      const ours = allocating("stridewise", () => row.matmul(weights));
      const rivals = await peersOn(context, a, b);
      return (await context.race([ours, ...rivals], size)).speeds(ours, rivals, 1);
    },
  },
  {
    name: "gemm/limit",
    async measure(context) {
      const { a, b, size } = product(1024, 1024, 1024);
      const engine = await context.engine();
      const ours = stridewise(engine, "1024x1024x1024").matmul(a, b);
      const limits = [await registerLoop({ fused: false })];
      if (engine.info.kernels.startsWith("relaxed")) {
        // The tile has eight sums. If twelve are faster, it is bound by latency on this processor.
        for (const chains of [8, 12]) limits.push(await registerLoop({ fused: true, chains }));
      }
      const standings = await context.race([ours, ...limits], size);
      return standings.speeds(ours, limits, context.runtime === "node" ? 0.85 : undefined);
    },
  },
  {
    name: "gemm/js-backend-256x256x256",
    async measure(context) {
      const { a, b, size } = product(256, 256, 256);
      const wasm = stridewise(await context.engine(), "wasm").matmul(a, b);
      const js = stridewise(await context.engine({ backend: "js" }), "js backend").matmul(a, b);
      return [(await context.race([wasm, js], size)).speed(wasm, js)];
    },
  },
];
