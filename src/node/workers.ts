import { Worker } from "node:worker_threads";
import type { StartWorker } from "../backend/wasm/pool.js";

/** Starts one of the wasm backend's threads. It does not keep the process alive. */
export const startNodeWorker: StartWorker = (setup, onEnd) =>
  new Promise((resolve, reject) => {
    // The program's own flags, such as --input-type or --import, are not meant for this file.
    const worker = new Worker(new URL("./worker-node.js", import.meta.url), {
      workerData: setup,
      execArgv: [],
      // The default reserves up to 512 MB of address space, for a worker that runs a dozen lines of JavaScript.
      resourceLimits: { codeRangeSizeMb: 16 },
    });
    let report: (cause: unknown) => void = reject;
    worker.on("error", (error) => report(error));
    worker.on("exit", (code) => report(new Error(`it exited with code ${code}`)));
    worker.once("message", () => {
      report = onEnd;
      worker.unref();
      resolve({ terminate: () => void worker.terminate() });
    });
  });
