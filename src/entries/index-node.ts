import { availableCores, MEMORY_LIMITS } from "../node/limits.js";
import { Engine } from "../tensor/engine.js";
import { openBackend, type Platform } from "./shared/open-backend.js";
import type { EngineOptions } from "./shared/options.js";

export * from "./shared/exports.js";

const NODE: Platform = {
  workers: { start: async (setup, onEnd) => (await import("../node/workers.js")).startNodeWorker(setup, onEnd) },
  cores: availableCores,
  ...MEMORY_LIMITS,
  findGpu: async () => (await import("../node/webgpu.js")).findNodeGpu(),
};

/** As in index.ts, whose declarations serve both. */
export async function createEngine(options: EngineOptions = {}): Promise<Engine> {
  return new Engine(await openBackend(options, NODE));
}
