import type { BackendName } from "../../backend/backend.js";
import { checkFlag, checkInteger, checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";

/** The options of `createEngine`. */
export interface EngineOptions {
  /**
   * What to compute with, or a list from which the first that the platform has is taken.
   * The default is `["wasm", "js"]`, or `"webgpu"` if there is a `device`.
   */
  readonly backend?: BackendName | readonly BackendName[];
  /**
   * How many threads the wasm backend computes on, counting the caller's. The default is 1. Results do not
   * depend on it. No more run than the process has cores, and only one where there are no workers.
   * `engine.info.reasons` then says why.
   */
  readonly threads?: number;
  /**
   * Gives the same bits on every machine, however a stream is sliced or batched. That is slower: it gives up relaxed
   * SIMD, whose rounding depends on the processor, and shortcuts by which the rows of a TDNN-F or a convolution share products.
   * On WebGPU it only keeps the sums of a product in order, and the bits still depend on the device.
   */
  readonly strict?: boolean;
  /**
   * The most that tensors and networks may take together; a speech model's graph lies outside it. On wasm it is at most
   * 4 GiB, or what the platform gives.
   */
  readonly maxMemoryBytes?: number;
  /** A `WebAssembly.Module` of one of the files in `stridewise/wasm/`, for platforms that do not compile bytes. */
  readonly module?: object;
  /**
   * A `GPUDevice` of the caller's own for the webgpu backend, which works within its limits and never destroys it.
   * Only a little of its type is spelled out, so that these declarations need none of WebGPU's.
   */
  readonly device?: { readonly queue: object; readonly limits: object; readonly lost: Promise<unknown> };
}

export const MAX_THREADS = 256;

const BACKEND_NAMES: readonly unknown[] = ["wasm", "js", "webgpu"] satisfies BackendName[];

export function checkEngineOptions(options: EngineOptions): void {
  const names = ["backend", "threads", "strict", "maxMemoryBytes", "module", "device"] as const;
  const {
    backend = "wasm",
    threads = 1,
    strict,
    maxMemoryBytes = 1,
    module,
    device,
  } = checkOptions("createEngine", options, names);
  const backends = [backend].flat();
  if (backends.length === 0) throw new ArgumentError("backend must list at least one backend");
  for (const name of backends) {
    if (!BACKEND_NAMES.includes(name)) {
      throw new ArgumentError(`backend must be "wasm", "js" or "webgpu", not ${describe(name)}`);
    }
  }
  checkInteger("threads", threads, 1, MAX_THREADS);
  checkFlag("strict", strict);
  checkInteger("maxMemoryBytes", maxMemoryBytes, 1);
  if (module !== undefined && !(typeof WebAssembly === "object" && module instanceof WebAssembly.Module)) {
    throw new ArgumentError(`module must be a WebAssembly.Module, not ${describe(module)}`);
  }
  if (device !== undefined && typeof (device as GPUDevice | null)?.createComputePipeline !== "function") {
    throw new ArgumentError(`device must be a GPUDevice, not ${describe(device)}`);
  }
}
