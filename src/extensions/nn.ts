import { kernels } from "../backend/wasm/builds/nn.generated.js";
import { extend } from "../backend/wasm/extension.js";
import { depthwise } from "../ops/defs/depthwise.js";

/** To be called before a `depthwise` is emitted. */
export const useNn = () => extend({ depthwise }, kernels);
