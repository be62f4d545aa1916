// Measures rows in this process.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { enableRelaxedSimd } from "stridewise/node";
import { programPath } from "../harness/processes.js";
import { kernelsInUse, measureRow } from "../harness/row.js";
import { compiler } from "../suites/compiler.js";
import { kaldi } from "../suites/kaldi.js";
import { live } from "../suites/live.js";
import { networks } from "../suites/networks.js";
import { portable } from "../suites/portable.js";
import { scaling } from "../suites/scaling.js";
import { speech } from "../suites/speech.js";
import { startup } from "../suites/startup.js";
import { training } from "../suites/training.js";
import { describeAdapter, webgpu } from "../suites/webgpu.js";
import { describe } from "./describe.js";

const WEBGPU_PEERS = ["@tensorflow/tfjs-backend-webgpu", "@jax-js/jax"];
const CPU_ROWS = [
  ...startup,
  ...portable,
  ...compiler,
  ...networks,
  ...training,
  ...scaling,
  ...kaldi,
  ...speech,
  ...live,
];

export const rowsFor = (flags) => [...CPU_ROWS, ...(flags.webgpu ? webgpu : [])];

async function peers(backend = "wasm") {
  const { tensorflow } = await import("../contestants/tensorflow.js");
  if (backend === "webgpu") {
    const { jax } = await import("../contestants/jax.js");
    return [await tensorflow(backend), await jax(backend)];
  }
  const { onnxruntime } = await import("../contestants/onnxruntime.js");
  return [await tensorflow(), onnxruntime];
}

function startLoopWorker() {
  const worker = new Worker(programPath("loop-worker.js"));
  return {
    async ask(message) {
      worker.postMessage(message);
      return (await once(worker, "message"))[0];
    },
    terminate: () => worker.terminate(),
  };
}

/** The peers look for WebGPU where a browser has it. This is Dawn, as in Chromium. */
async function provideWebGpu() {
  const { create, globals } = await import("webgpu");
  Object.assign(globalThis, globals);
  globalThis.navigator ??= { userAgent: "Node.js" };
  navigator.gpu = create([]);
}

export async function openHost({ quick, relaxed, models, recordings, rounds, webgpu }) {
  if (relaxed) enableRelaxedSimd();
  const runtime = process.versions.node.startsWith("20.") ? "node20" : "node";
  const kernels = await kernelsInUse();
  const readModels = models && ((path) => readFile(join(models, path)));
  const description = describe({
    runtime: `Node ${process.versions.node}`,
    kernels: runtime === "node20" && !relaxed ? `${kernels}, but relaxed-simd on the command line` : kernels,
    peers: ["@tensorflow/tfjs-backend-wasm", "onnxruntime-web", ...(webgpu ? WEBGPU_PEERS : [])],
    quick,
  });
  if (webgpu) {
    await provideWebGpu();
    description.adapter = await describeAdapter();
  }
  return {
    description,
    measure: (row) =>
      measureRow(row, { quick, relaxed, runtime, peers, startLoopWorker, models, recordings, rounds, readModels }),
  };
}
