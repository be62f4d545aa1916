import { kernels } from "../backend/wasm/builds/fft.generated.js";
import { extend } from "../backend/wasm/extension.js";
import { fft } from "../ops/defs/fft.js";

/** To be called before an `fft` is emitted. */
export const useFft = () => extend({ fft }, kernels);
