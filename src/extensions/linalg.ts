import { kernels } from "../backend/wasm/builds/linalg.generated.js";
import { extend } from "../backend/wasm/extension.js";
import { FACTORIZATIONS } from "../ops/defs/linalg/index.js";

/** To be called before a factorisation is emitted. */
export const useLinalg = () => extend(FACTORIZATIONS, kernels);
