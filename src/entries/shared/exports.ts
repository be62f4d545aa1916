/** What `stridewise` exports on every platform, beside `createEngine`. */

export type { AdapterInfo, BackendInfo, BackendName, MemoryUsage } from "../../backend/backend.js";
export * from "../../base/errors.js";
export * from "../../tensor/index.js";
export type { EngineOptions } from "./options.js";
