import type { WorkerSupport } from "../backend/wasm/create.js";
import type { StartWorker } from "../backend/wasm/pool.js";
import { UnsupportedError } from "../base/errors.js";
import { Engine } from "../tensor/engine.js";
import { openBackend } from "./shared/open-backend.js";
import type { EngineOptions } from "./shared/options.js";

export * from "./shared/exports.js";

const startWebWorker: StartWorker = (setup, onEnd) =>
  new Promise((resolve, reject) => {
    // Bundlers follow exactly this form.
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    let report: (cause: unknown) => void = reject;
    worker.onerror = (event) => {
      event.preventDefault();
      worker.terminate();
      report(new Error(event.message ?? "its script, worker.js, did not load"));
    };
    worker.onmessage = () => {
      report = onEnd;
      resolve(worker);
    };
    worker.postMessage(setup);
  });

function workerSupport(): WorkerSupport {
  if (typeof Worker !== "function") return { missing: "this platform has no workers" };
  if (typeof SharedArrayBuffer === "function" && globalThis.crossOriginIsolated !== false) {
    return { start: startWebWorker };
  }
  return {
    missing:
      "the page is not cross-origin isolated: serve it with Cross-Origin-Opener-Policy: same-origin " +
      "and Cross-Origin-Embedder-Policy: require-corp",
  };
}

function cores(): number {
  return globalThis.navigator?.hardwareConcurrency ?? Infinity;
}

function findGpu(): GPU {
  if (globalThis.navigator?.gpu) return navigator.gpu;
  const isInsecure = globalThis.isSecureContext === false;
  throw new UnsupportedError(isInsecure ? "the page is not served over HTTPS" : "this platform has no navigator.gpu");
}

/**
 * Starts an engine, which owns memory and makes tensors. `engine.info` says what it runs on, and why.
 * Rejects with `ArgumentError` for a bad option, and `UnsupportedError` if the platform has none of the backends asked for.
 */
export async function createEngine(options: EngineOptions = {}): Promise<Engine> {
  return new Engine(await openBackend(options, { workers: workerSupport(), cores, findGpu }));
}
