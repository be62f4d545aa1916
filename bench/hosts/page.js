// The part of the browser's host that runs in the page.

import { measureRow } from "../harness/row.js";
import { portable } from "../suites/portable.js";
import { webgpu } from "../suites/webgpu.js";

export { kernelsInUse } from "../harness/row.js";
export { describeAdapter } from "../suites/webgpu.js";

async function peers(backend = "wasm") {
  const { tensorflow } = await import("../contestants/tensorflow.js");
  const { jax } = await import("../contestants/jax.js");
  const { onnxruntime } = await import("../contestants/onnxruntime.js");
  return [await tensorflow(backend), ...(backend === "wasm" ? [onnxruntime] : []), await jax(backend)];
}

function startLoopWorker() {
  const worker = new Worker("/bench/programs/loop-worker.js", { type: "module" });
  return {
    ask: (message) =>
      new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = (event) => reject(new Error(event.message ?? "The loops' worker did not load"));
        worker.postMessage(message);
      }),
    terminate: () => worker.terminate(),
  };
}

const fetchModels = async (path) => new Uint8Array(await (await fetch(`/models/${path}`)).arrayBuffer());

export function measure(name, { quick, hasModels }) {
  const row = [...portable, ...webgpu].find((candidate) => candidate.name === name);
  return measureRow(row, {
    quick,
    runtime: "chromium",
    peers,
    startLoopWorker,
    readModels: hasModels ? fetchModels : undefined,
  });
}
