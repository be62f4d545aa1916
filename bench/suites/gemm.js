// The float32 matrix product, named m×k×n. Our side allocates its result and packs `b` in every call.

import { registerLoop } from "../contestants/register-loop.js";
import { allocating, stridewise } from "../contestants/stridewise.js";
import { randomMatrix } from "../harness/inputs.js";
import { rehearse } from "../harness/race.js";

const AHEAD_OF_PEERS = { node20: 1.3, node: 1.7, chromium: 1.5 };

const SHAPES = [
  ...[256, 512, 1024, 2048].map((size) => [size, size, size]),
  [333, 517, 259],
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
      if (engine.info.kernels.startsWith("relaxed")) limits.push(await registerLoop({ fused: true }));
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
