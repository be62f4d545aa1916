import { kernels } from "../backend/wasm/builds/nn.generated.js";
import { extend } from "../backend/wasm/extension.js";
import { depthwise } from "../ops/defs/depthwise.js";
import { lstm, lstmGradient } from "../ops/defs/lstm.js";

/** To be called before a `depthwise`, an `lstm` or its gradient is emitted. */
export const useNn = () => extend({ depthwise, lstm, lstmGradient }, kernels);
