import type { DType, TypedArray } from "../base/dtype.js";
import type { Op, Program } from "../ops/op.js";
import type { Block, View } from "../ops/view.js";

/** WebAssembly SIMD kernels, plain JavaScript loops, or compute shaders. */
export type BackendName = "wasm" | "js" | "webgpu";

/** The WebGPU adapter that an engine computes on. */
export interface AdapterInfo {
  /** Its vendor, architecture and description, as far as the platform tells them. It may be empty. */
  readonly name: string;
  /** Whether it is known to imitate a GPU on the CPU, as SwiftShader does. The wasm backend is then much faster. */
  readonly isSoftware: boolean;
}

/** What an engine computes with. */
export interface BackendInfo {
  /** The first of the backends asked for that the platform has. */
  readonly backend: BackendName;
  /** Which build of the kernels runs: "relaxed-simd" or "simd" on wasm, "scalar" on js, and "wgsl" on webgpu. */
  readonly kernels: string;
  /** How many threads compute, counting the caller's. */
  readonly threads: number;
  /** Present only on the webgpu backend. */
  readonly adapter?: AdapterInfo;
  /** Sentences that say why these were chosen. They are for people, and their wording may change. */
  readonly reasons: readonly string[];
}

/** How much memory an engine uses. */
export interface MemoryUsage {
  /** The bytes of all tensors, models and streams that have not been freed. */
  readonly liveBytes: number;
  /** The most that `liveBytes` has been. */
  readonly peakBytes: number;
  /** The bytes taken from the platform, with free space and the backend's own working memory. */
  readonly reservedBytes: number;
}

/** A program, encoded once to run many times. Its blocks must outlive it. */
export interface Executable {
  /** `bindings` has a view for each of the program's slots, by index. */
  run(bindings?: readonly View[]): void;
  dispose(): void;
}

/**
 * Memory, and ops on it. Everything takes effect in call order, and only reading waits.
 * A backend trusts its callers: ops are checked before they reach it.
 */
export interface Backend {
  readonly info: BackendInfo;
  readonly dtypes: readonly DType[];
  /** Whether `prepare` takes a program with slots. */
  readonly bindsSlots?: boolean;
  /** Whether Winograd's shortcuts pay here, and `strict` has not ruled them out. */
  readonly allowsShortcuts?: boolean;

  /** The contents are undefined, and `bytes` may be 0. Throws `OutOfMemoryError`. */
  allocate(bytes: number): Block;
  free(block: Block): void;
  memory(): MemoryUsage;

  /** Copies `data` into the block. Here and in `read`, `offset` counts elements of the array's type. */
  write(block: Block, offset: number, data: TypedArray): void;
  /** Fills `into` with what the block holds at the time of the call. */
  read(block: Block, offset: number, into: TypedArray): Promise<void>;
  /** The block itself, valid until the backend next allocates or runs. Absent where memory is not the host's. */
  borrow?(block: Block, dtype: DType): TypedArray;

  run(op: Op): void;
  prepare(program: Program): Executable;

  /** Frees every block, and stops any workers. */
  dispose(): void;
}
