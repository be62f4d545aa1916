/** An engine for callers that cannot wait. It runs on one thread. */

import { embedded as relaxedSimd } from "../backend/wasm/builds/relaxed-simd.generated.js";
import { embedded as simd } from "../backend/wasm/builds/simd.generated.js";
import { createWasmBackendSync } from "../backend/wasm/create.js";
import { extract } from "../base/embedded.js";
import { Engine } from "../tensor/engine.js";
import { MEMORY_LIMITS } from "./limits.js";

const BUILDS = { simd, "relaxed-simd": relaxedSimd };

export function createEngineSync(): Engine {
  return new Engine(
    createWasmBackendSync(({ instructions }) => new WebAssembly.Module(extract(BUILDS[instructions])), MEMORY_LIMITS),
  );
}
