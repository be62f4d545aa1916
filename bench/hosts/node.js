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
import { networks } from "../suites/networks.js";
import { portable } from "../suites/portable.js";
import { scaling } from "../suites/scaling.js";
import { startup } from "../suites/startup.js";
import { training } from "../suites/training.js";
import { describe } from "./describe.js";

export const rowsFor = () => [...startup, ...portable, ...compiler, ...networks, ...training, ...scaling, ...kaldi];

async function peers() {
  const { tensorflow } = await import("../contestants/tensorflow.js");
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

export async function openHost({ quick, relaxed, models }) {
  if (relaxed) enableRelaxedSimd();
  const runtime = process.versions.node.startsWith("20.") ? "node20" : "node";
  const kernels = await kernelsInUse();
  const readModels = models && ((path) => readFile(join(models, path)));
  return {
    description: describe({
      runtime: `Node ${process.versions.node}`,
      kernels: runtime === "node20" && !relaxed ? `${kernels}, but relaxed-simd on the command line` : kernels,
      peers: ["@tensorflow/tfjs-backend-wasm", "onnxruntime-web"],
      quick,
    }),
    measure: (row) => measureRow(row, { quick, relaxed, runtime, peers, startLoopWorker, models, readModels }),
  };
}
