// A worker thread in Node.

import { parentPort, workerData } from "node:worker_threads";
import { serve } from "../backend/wasm/serve.js";

serve(workerData, () => parentPort?.postMessage("ready"));
