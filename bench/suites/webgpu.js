// The WebGPU backend, in a browser. On a software adapter the sizes shrink and no target applies: the rows then show only
// that the results agree.

import { Model } from "stridewise/nnet";
import { PUSH_FRAMES, streamsTogether } from "../contestants/networks.js";
import { finished, stridewise } from "../contestants/stridewise.js";
import { Skip } from "../harness/row.js";
import { product } from "./gemm.js";
import { librispeech, SPEECH } from "./networks.js";

const BATCH = { hardware: { streams: 64, count: 10 * PUSH_FRAMES }, software: { streams: 2, count: PUSH_FRAMES } };

/** The adapter that the contestants get, if there is one. */
export async function findAdapter() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return undefined;
  const { vendor, architecture, description, isFallbackAdapter } = adapter.info;
  const name = [vendor, architecture, description].filter(Boolean).join(" ");
  return { name, software: isFallbackAdapter || /swiftshader|llvmpipe|basic render/i.test(name) };
}

async function requireAdapter() {
  const adapter = await findAdapter();
  if (!adapter) throw new Skip("This browser has no WebGPU adapter: name another in CHROMIUM.");
  return adapter;
}

export const webgpu = [
  {
    name: "webgpu/gemm",
    async measure(context) {
      const { software } = await requireAdapter();
      const order = software ? 256 : 4096;
      const { a, b, size } = product(order, order, order);
      const engine = await context.engine({ backend: "webgpu" });
      const ours = stridewise(engine, `${order}x${order}x${order}${software ? " in software" : ""}`).matmul(a, b);
      const rivals = (await context.peers("webgpu")).map((peer) => peer.matmul(a, b));
      return (await context.race([ours, ...rivals], size)).speeds(ours, rivals, software ? undefined : 1);
    },
  },
  {
    name: "webgpu/tdnnf-librispeech",
    async measure(context) {
      const { software } = await requireAdapter();
      const { file, utterance } = await librispeech(context);
      const batch = software ? BATCH.software : BATCH.hardware;
      const on = async (backend, name) => {
        const engine = await context.engine({ backend });
        return streamsTogether(name, engine, new Model(engine, file), utterance, batch);
      };
      const queued = await on("webgpu", `${batch.streams} utterances${software ? " in software" : ""}`);
      const gpu = { ...queued, run: () => finished(queued.run()) };
      const wasm = await on("wasm", "wasm");
      const standings = await context.race([gpu, wasm], { unit: SPEECH, quick: context.quick || software });
      return [standings.speed(gpu, wasm, software ? undefined : 20)];
    },
  },
];
