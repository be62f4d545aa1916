import type { Backend } from "../../backend/backend.js";
import type { DType, FloatType, TypedArray } from "../../base/dtype.js";
import { DisposedError, OutOfMemoryError, UnsupportedError } from "../../base/errors.js";
import { formatShape, type Shape, sizeOf } from "../../base/layout.js";
import { type Block, bytesFor, denseView, type View } from "../../ops/view.js";
import { Finalizer } from "./finalizer.js";

/** Kernels count elements in 32 bits. */
export const MAX_ELEMENTS = 2 ** 31 - 1;

/** Each tensor also takes room in JavaScript's heap, and when that is full the process dies with no error to catch. */
export const MAX_UNDISPOSED = 2 ** 21;

const USE_SCOPE =
  "Dropped tensors are freed only between turns of the event loop, so in a loop, " +
  "wrap each pass in engine.scope(() => …), or dispose() them";

/** One allocation, with a count of the tensors that refer to it. */
export class Storage {
  /** One, except that several views returned from a scope own its storage together. */
  owners = 0;
  views = 0;
  /** Whether `resize` has given its owner other storage, so that it lasts only as long as its views. */
  retired = false;
  freed = false;

  constructor(readonly block: Block) {}
}

/** Stands in for the backend while a function is traced. It is implemented in ../trace/recorder.ts. */
export interface Recording extends Backend {
  /** The stand-in for a tensor from outside the function. `ref` is its `StorageRef`. */
  capture(ref: object, view: View): View;
  /** As `Device.unrepeatable`. */
  unrepeatable(make: () => View): View;
  /** As `Device.verify`. */
  verify(view: View, check: (values: TypedArray) => void): void;
}

export function tracedRead(call: string): UnsupportedError {
  return new UnsupportedError(
    `${call} needs a tensor's values, but the function is being traced, which records its ops and computes nothing. ` +
      "Return the tensor and read it outside, or choose between values with engine.where",
  );
}

/** The inside of an `Engine`, which all its tensors share: the backend, and the tracking of their memory. */
export class Device {
  /** What the innermost running scope has made and not yet disposed. */
  scope: Set<object> | undefined;
  /** The innermost trace under way. */
  recording: Recording | undefined;
  /** Buffers that `borrow` has handed out. Allocating may detach one, so data given back in it is copied first. */
  readonly borrowed = new WeakSet<ArrayBufferLike>();
  readonly finalizer = new Finalizer(() => this.#backend);
  #backend: Backend | undefined;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  get disposed(): boolean {
    return this.#backend === undefined;
  }

  get backend(): Backend {
    if (!this.#backend) throw new DisposedError("The engine was used after it was disposed");
    return this.recording ?? this.#backend;
  }

  /** New memory from `make`, which gives other values each time. A traced function calls it again at each run. */
  unrepeatable(make: () => View): View {
    return this.recording ? this.recording.unrepeatable(make) : make();
  }

  /** Whether the host can reach the engine's memory without waiting, as it cannot on WebGPU. */
  get sharesHostMemory(): boolean {
    return this.#backend?.borrow !== undefined;
  }

  /**
   * Gives the values of a view that fills its block to `check`, which may throw. A traced function does so at this point
   * of each run. It needs `sharesHostMemory`.
   */
  verify(view: View, check: (values: TypedArray) => void): void {
    if (this.recording) this.recording.verify(view, check);
    else check(this.backend.borrow?.(view.block, view.dtype) as TypedArray);
  }

  /** The float type that loses least: float64, except on WebGPU. */
  get widestFloat(): FloatType {
    return this.backend.dtypes.includes("float64") ? "float64" : "float32";
  }

  /** Throws unless the backend could hold such a tensor, given the memory. */
  checkFits(shape: Shape, dtype: DType): void {
    const { dtypes, info } = this.backend;
    if (!dtypes.includes(dtype)) {
      throw new UnsupportedError(
        `The ${info.backend} backend has no ${dtype}. Pass { dtype: "float32" }, cast("float32") first, or use wasm`,
      );
    }
    if (!(sizeOf(shape) <= MAX_ELEMENTS) || shape.some((length) => length > MAX_ELEMENTS)) {
      throw new OutOfMemoryError(`Shape ${formatShape(shape)} is past the limit of ${MAX_ELEMENTS} elements`);
    }
  }

  /** As `checkFits`, and a large size is tried against the memory too, before the host spends time on tables for it. */
  checkRoom(shape: Shape, dtype: DType): void {
    if (sizeOf(shape) < 2 ** 24) this.checkFits(shape, dtype);
    else this.backend.free(this.allocate(shape, dtype).block);
  }

  /** As the backend's `allocate`, but its error names the usual cause. */
  allocateBlock(bytes: number): Block {
    if (this.finalizer.recentCount >= MAX_UNDISPOSED) {
      throw new OutOfMemoryError(`Synchronous code has left ${MAX_UNDISPOSED} tensors undisposed. ${USE_SCOPE}`);
    }
    try {
      return this.backend.allocate(bytes);
    } catch (error) {
      if (!(error instanceof OutOfMemoryError) || this.backend.memory().liveBytes === 0) throw error;
      throw new OutOfMemoryError(`${error.message}. ${USE_SCOPE}`, { cause: error });
    }
  }

  /** New memory, which the caller must `own` or give back to the backend. */
  allocate(shape: Shape, dtype: DType): View {
    this.checkFits(shape, dtype);
    return denseView(this.allocateBlock(bytesFor(shape, dtype)), shape, dtype);
  }

  /** As `allocate`, but filled by `fill`, and given back if that throws. */
  allocateWith(shape: Shape, dtype: DType, fill: (view: View) => void): View {
    const view = this.allocate(shape, dtype);
    try {
      fill(view);
      return view;
    } catch (error) {
      this.backend.free(view.block);
      throw error;
    }
  }

  track(block: Block): Storage {
    const storage = new Storage(block);
    this.finalizer.watch(storage);
    return storage;
  }

  free(storage: Storage): void {
    if (storage.freed) return;
    storage.freed = true;
    this.finalizer.unwatch(storage);
    (this.recording ?? this.#backend)?.free(storage.block);
  }

  dispose(): void {
    const backend = this.#backend;
    this.#backend = undefined;
    backend?.dispose();
  }
}
