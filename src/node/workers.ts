import { Worker } from "node:worker_threads";
import type { StartWorker } from "../backend/wasm/pool.js";

export const startNodeWorker: StartWorker = (setup, onEnd) =>
  new Promise((resolve, reject) => {
    // The program's own flags, such as --input-type or --import, are not meant for this file.
    const worker = new Worker(new URL("./worker-node.js", import.meta.url), { workerData: setup, execArgv: [] });
    let report: (cause: unknown) => void = reject;
    worker.on("error", (error) => report(error));
    worker.on("exit", (code) => report(new Error(`it exited with code ${code}`)));
    worker.once("message", () => {
      report = onEnd;
      worker.unref();
      resolve({ terminate: () => void worker.terminate() });
    });
  });
