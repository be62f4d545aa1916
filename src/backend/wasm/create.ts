import { ArgumentError, UnsupportedError } from "../../base/errors.js";
import type { Backend } from "../backend.js";
import { WasmBackend } from "./backend.js";
import { Heap } from "./heap.js";
import { type Build, buildOf, compileKernels, instantiateKernels, supports } from "./module.js";
import type { StartWorker } from "./pool.js";

export interface WasmOptions {
  readonly threads?: number;
  readonly strict?: boolean;
  readonly maxMemoryBytes?: number;
  readonly module?: WebAssembly.Module;
}

/** How a platform starts workers, or why it cannot. */
export type WorkerSupport = { readonly start: StartWorker } | { readonly missing: string };

const NO_WORKERS: WorkerSupport = { missing: "this platform has no workers" };

/** Throws `UnsupportedError` where the platform cannot run the kernels. */
export async function createWasmBackend(options: WasmOptions = {}, workers = NO_WORKERS): Promise<Backend> {
  if (!supports("simd")) throw new UnsupportedError("This platform has no WebAssembly SIMD");
  const { threads: asked = 1, strict = false } = options;
  const threads = "start" in workers ? asked : 1;
  const build = options.module ? checkedBuildOf(options.module, strict, threads) : bestBuild(strict, threads);
  const reasons = [
    options.module ? "The kernels are those of the module that was given." : explainInstructions(build, strict),
    asked > 1 && "missing" in workers
      ? `One thread runs instead of ${asked}, because ${workers.missing}.`
      : `${asked === 1 ? "One thread runs, since no more were" : `${asked} threads run, as`} asked for.`,
  ];

  const module = options.module ?? (await compileKernels(build));
  const heap = new Heap(threads, build.shared, options.maxMemoryBytes);
  const runner =
    threads > 1 && "start" in workers
      ? await (await import("./pool.js")).ThreadPool.start(module, heap.memory, threads, workers.start)
      : instantiateKernels(module, heap.memory);
  return new WasmBackend({ backend: "wasm", kernels: build.instructions, threads, reasons }, heap, runner, strict);
}

function bestBuild(strict: boolean, threads: number): Build {
  return { instructions: !strict && supports("relaxed-simd") ? "relaxed-simd" : "simd", shared: threads > 1 };
}

function checkedBuildOf(module: WebAssembly.Module, strict: boolean, threads: number): Build {
  const build = buildOf(module);
  if (!build) throw new ArgumentError("module is not one of the files in stridewise/wasm/ of this version");
  if (strict && build.instructions !== "simd") {
    throw new ArgumentError("strict needs a module without relaxed SIMD: simd.wasm or simd-shared.wasm");
  }
  if (threads > 1 && !build.shared) {
    throw new ArgumentError(`${threads} threads need a module for shared memory: ${build.instructions}-shared.wasm`);
  }
  return build;
}

function explainInstructions({ instructions }: Build, strict: boolean): string {
  if (strict) return "Relaxed SIMD is not used, since strict results were asked for.";
  return `This platform has ${instructions === "simd" ? "SIMD, but not relaxed SIMD" : "relaxed SIMD"}.`;
}
