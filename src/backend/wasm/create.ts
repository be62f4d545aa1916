import { ArgumentError, UnsupportedError } from "../../base/errors.js";
import type { Backend } from "../backend.js";
import { type Executor, WasmBackend } from "./backend.js";
import { Heap } from "./heap.js";
import { LaunchWriter } from "./launches.js";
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

/** What the platform offers the wasm backend. A limit that is absent is unknown. */
export interface WasmPlatform {
  readonly workers: WorkerSupport;
  /** How many cores the process may keep busy. */
  readonly cores?: () => number;
  /** How many more bytes of address space the process may reserve. */
  readonly addressSpace?: () => number;
  /** What a user can do if the platform gives no memory at all. */
  readonly memoryAdvice?: string;
}

const NO_WORKERS: WasmPlatform = { workers: { missing: "this platform has no workers" } };

/** The address space to allow for a thread. A worker takes about 90 MB of it, and Node dies if that is refused. */
const BYTES_PER_THREAD = 2 ** 29;

/** Throws `UnsupportedError` where the platform cannot run the kernels. */
export async function createWasmBackend(options: WasmOptions = {}, platform = NO_WORKERS): Promise<Backend> {
  const { build, threads, createHeap, assemble } = planBackend(options, platform);
  const { workers } = platform;
  const module = options.module ?? (await compileKernels(build));
  const heap = createHeap();
  const executor =
    threads > 1 && "start" in workers
      ? await (await import("./pool.js")).ThreadPool.start(module, heap.memory, threads, workers.start)
      : instantiateKernels(module, heap.memory);
  return assemble(heap, executor);
}

/** The same with the default options, for a caller that has the kernels at hand and cannot wait. */
export function createWasmBackendSync(
  compile: (build: Build) => WebAssembly.Module,
  limits: Omit<WasmPlatform, "workers">,
): Backend {
  const { build, createHeap, assemble } = planBackend({}, { ...limits, ...NO_WORKERS });
  const heap = createHeap();
  return assemble(heap, instantiateKernels(compile(build), heap.memory));
}

/** What the two share: the choice of build and threads, and the steps before and after the kernels are instantiated. */
function planBackend(options: WasmOptions, platform: WasmPlatform) {
  if (!supports("simd")) throw new UnsupportedError("This platform has no WebAssembly SIMD");
  const { strict = false, maxMemoryBytes = Infinity } = options;
  const addressSpace = platform.addressSpace?.() ?? Infinity;
  const { threads, reason } = chooseThreads(options.threads ?? 1, platform, addressSpace);
  const build = options.module ? checkedBuildOf(options.module, strict, threads) : bestBuild(strict, threads);
  const reasons = [
    options.module ? "The kernels are those of the module that was given." : explainInstructions(build, strict),
    reason,
  ];
  // The other half is for JavaScript's heap, the workers and the files that are read.
  const createHeap = () =>
    new Heap(threads, build.shared, Math.min(maxMemoryBytes, addressSpace / 2), platform.memoryAdvice);
  const assemble = (heap: Heap, executor: Executor) => {
    if (heap.capacity < Math.min(maxMemoryBytes, 2 ** 32 - 2 ** 29)) {
      reasons.push(`The platform limits the engine's memory to ${Math.floor(heap.capacity / 2 ** 20)} MiB.`);
    }
    return new WasmBackend(
      { backend: "wasm", kernels: build.instructions, threads, reasons },
      heap,
      executor,
      new LaunchWriter(heap, build, strict),
    );
  };
  return { build, threads, createHeap, assemble };
}

/** Threads beyond the cores only cost time: each op waits for a thread that is not running. */
function chooseThreads(asked: number, { workers, cores }: WasmPlatform, addressSpace: number) {
  if (asked === 1) return { threads: 1, reason: "One thread runs, since no more were asked for." };
  const fewer = (threads: number, cause: string) => ({
    threads,
    reason: `${threads === 1 ? "One thread runs" : `${threads} threads run`} instead of ${asked}, because ${cause}.`,
  });
  if ("missing" in workers) return fewer(1, workers.missing);
  const fitting = Math.max(1, Math.floor(addressSpace / BYTES_PER_THREAD));
  const threads = Math.min(asked, fitting, cores?.() ?? Infinity);
  if (threads === asked) return { threads, reason: `${asked} threads run, as asked for.` };
  return fewer(threads, threads === fitting ? "address space is limited" : "the process has no more cores");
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
