import type { Backend, BackendName } from "../../backend/backend.js";
import { createWasmBackend, type WasmPlatform } from "../../backend/wasm/create.js";
import type { FindGpu } from "../../backend/webgpu/create.js";
import { UnsupportedError } from "../../base/errors.js";
import { checkEngineOptions, type EngineOptions } from "./options.js";

/** What differs between Node and browsers. */
export interface Platform extends WasmPlatform {
  readonly findGpu: FindGpu;
}

/** Each throws `UnsupportedError` where the platform lacks what it needs. */
const OPENERS: Readonly<Record<BackendName, (options: EngineOptions, platform: Platform) => Promise<Backend>>> = {
  wasm: createWasmBackend,
  js: async (options) => (await import("../../backend/js/backend.js")).createJsBackend(options),
  webgpu: async (options, { findGpu }) =>
    (await import("../../backend/webgpu/create.js")).createWebGpuBackend(options, findGpu),
};

/** The first of the backends asked for that the platform has. Its `info` also says why others were passed over. */
export async function openBackend(options: EngineOptions, platform: Platform): Promise<Backend> {
  checkEngineOptions(options);
  const refusals: string[] = [];
  const usual: readonly BackendName[] = options.device ? ["webgpu"] : ["wasm", "js"];
  for (const name of [options.backend ?? usual].flat()) {
    try {
      const backend = await OPENERS[name](options, platform);
      const reasons = [...refusals, ...backend.info.reasons];
      if (name !== "wasm" && (options.threads ?? 1) > 1) reasons.push(`The ${name} backend has no threads.`);
      if (reasons.length === 0) reasons.push(`The ${name} backend was asked for.`);
      return Object.assign(backend, { info: Object.freeze({ ...backend.info, reasons: Object.freeze(reasons) }) });
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      refusals.push(`The ${name} backend is not available: ${error.message}.`);
    }
  }
  throw new UnsupportedError(refusals.join(" "));
}
