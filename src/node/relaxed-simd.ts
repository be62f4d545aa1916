import { setFlagsFromString } from "node:v8";

/**
 * Turns on relaxed SIMD, and so fused multiply-add, on Node 20. Later versions have it already.
 * The flag holds for the whole process, so this is for programs to call, before `createEngine`, and not for libraries.
 */
export function enableRelaxedSimd(): void {
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-relaxed-simd");
}
