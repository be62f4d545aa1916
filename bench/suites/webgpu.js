// The WebGPU backend. On a software adapter the sizes shrink and no target applies: the rows then show only that the
// results agree.

import { Model } from "stridewise/nnet";
import { PUSH_FRAMES, someFrames, streamsTogether, wholeUtterance } from "../contestants/networks.js";
import { finished, stridewise } from "../contestants/stridewise.js";
import { Skip } from "../harness/row.js";
import { product } from "./gemm.js";
import { librispeech, SPEECH } from "./networks.js";

/** The adapter that the contestants get, if there is one. */
async function findAdapter() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return undefined;
  const { vendor, architecture, description, isFallbackAdapter } = adapter.info;
  const name = [vendor, architecture, description].filter(Boolean).join(" ");
  return { name, software: isFallbackAdapter || /swiftshader|llvmpipe|basic render/i.test(name) };
}

export async function describeAdapter() {
  const adapter = await findAdapter();
  if (!adapter) return "none";
  return adapter.software ? `${adapter.name} (SOFTWARE: its figures say nothing about a GPU)` : adapter.name;
}

async function requireAdapter() {
  const adapter = await findAdapter();
  if (!adapter) throw new Skip("There is no WebGPU adapter: docs/webgpu.md says how to get one.");
  return adapter;
}

const labelled = (name, software) => (software ? `${name} in software` : name);

function gemmRow(hardwareOrder, target) {
  return {
    name: `webgpu/gemm/${hardwareOrder}`,
    async measure(context) {
      const { software } = await requireAdapter();
      const order = software ? hardwareOrder / 16 : hardwareOrder;
      const { a, b, size } = product(order, order, order);
      const engine = await context.engine({ backend: "webgpu" });
      const ours = stridewise(engine, labelled(`${order}x${order}x${order}`, software)).matmul(a, b);
      const rivals = (await context.peers("webgpu")).map((peer) => peer.matmul(a, b));
      return (await context.race([ours, ...rivals], size)).speeds(ours, rivals, software ? undefined : target);
    },
  };
}

/** The larger TDNN-F on WebGPU and on wasm. `makeContestant` takes a name, an engine, a model, an utterance and `software`. */
function networkRow(name, label, makeContestant, target) {
  return {
    name,
    async measure(context) {
      const { software } = await requireAdapter();
      const { file, utterance } = await librispeech(context);
      const on = async (backend, name) => {
        const engine = await context.engine({ backend });
        return makeContestant(name, engine, new Model(engine, file), utterance, software);
      };
      const queued = await on("webgpu", labelled(label, software));
      const gpu = { ...queued, run: () => finished(queued.run()) };
      const wasm = await on("wasm", "wasm");
      const standings = await context.race([gpu, wasm], { unit: SPEECH, quick: context.quick || software });
      return [standings.speed(gpu, wasm, software ? undefined : target)];
    },
  };
}

function pushes(streams, count) {
  return (name, engine, model, utterance, software) => {
    const batch = software ? { streams: Math.min(streams, 2), count: PUSH_FRAMES } : { streams, count };
    return streamsTogether(name, engine, model, utterance, batch);
  };
}

function whole(name, engine, model, utterance, software) {
  const frames = software ? someFrames(utterance.frames, 0, PUSH_FRAMES) : utterance.frames;
  return { ...wholeUtterance(name, engine, model, { ...utterance, frames }), work: frames.rows / 100 };
}

export const webgpu = [
  gemmRow(4096, 1),
  gemmRow(1024),
  networkRow("webgpu/tdnnf-librispeech/batch", "a batch", pushes(64, 10 * PUSH_FRAMES), 20),
  networkRow("webgpu/tdnnf-librispeech/utterance", "one utterance", whole),
  networkRow("webgpu/tdnnf-librispeech/stream", "one stream", pushes(1, PUSH_FRAMES)),
];
