import type { Backend } from "../backend.js";
import { WasmBackend } from "./backend.js";
import { Heap } from "./heap.js";
import { compileKernels, instantiateKernels, supports } from "./module.js";

export interface WasmOptions {
  readonly strict?: boolean;
  readonly maxMemoryBytes?: number;
}

export async function createWasmBackend({ strict, maxMemoryBytes }: WasmOptions = {}): Promise<Backend> {
  const kernels = !strict && supports("relaxed-simd") ? "relaxed-simd" : "simd";
  const heap = new Heap(1, maxMemoryBytes);
  const runner = await instantiateKernels(await compileKernels(kernels, false), heap.memory);
  return new WasmBackend({ backend: "wasm", kernels, threads: 1, reasons: [] }, heap, runner);
}
