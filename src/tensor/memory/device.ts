import type { Backend } from "../../backend/backend.js";
import type { DType } from "../../base/dtype.js";
import { DisposedError, OutOfMemoryError, UnsupportedError } from "../../base/errors.js";
import { formatShape, type Shape, sizeOf } from "../../base/layout.js";
import { type Block, bytesFor, denseView, type View } from "../../ops/view.js";

/** Kernels count elements in 32 bits. */
export const MAX_ELEMENTS = 2 ** 31 - 1;

/** One allocation, with a count of the tensors that refer to it. */
export class Storage {
  /** One, except that several views returned from a scope own its storage together. */
  owners = 0;
  views = 0;
  /** Whether its owner has moved on, by `resize`, and holds it only for the sake of the views. */
  retired = false;
  freed = false;

  constructor(readonly block: Block) {}
}

/** The inside of an engine, which all its tensors share: the backend, and the books on its memory. */
export class Device {
  /** What the innermost running scope has made and not yet disposed. */
  scope: Set<object> | undefined;
  /** Buffers that `borrow` has handed out. Data that comes back from one must be copied before allocating. */
  readonly lent = new WeakSet<ArrayBufferLike>();
  #backend: Backend | undefined;
  /** Registering costs more than allocating, and finalizers run only between tasks. So it waits for a microtask. */
  readonly #unregistered = new Set<Storage>();
  #registrationIsDue = false;
  readonly #finalizer = new FinalizationRegistry<Block>((block) => this.#backend?.free(block));

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  get disposed(): boolean {
    return this.#backend === undefined;
  }

  get backend(): Backend {
    if (!this.#backend) throw new DisposedError("The engine was used after it was disposed");
    return this.#backend;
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

  /** New memory, which the caller must `own` or give back to the backend. */
  allocate(shape: Shape, dtype: DType): View {
    this.checkFits(shape, dtype);
    return denseView(this.backend.allocate(bytesFor(shape, dtype)), shape, dtype);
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
    this.#unregistered.add(storage);
    if (!this.#registrationIsDue) {
      this.#registrationIsDue = true;
      Promise.resolve().then(() => this.#register());
    }
    return storage;
  }

  free(storage: Storage): void {
    if (storage.freed) return;
    storage.freed = true;
    if (!this.#unregistered.delete(storage)) this.#finalizer.unregister(storage);
    this.#backend?.free(storage.block);
  }

  dispose(): void {
    const backend = this.#backend;
    this.#backend = undefined;
    backend?.dispose();
  }

  #register(): void {
    for (const storage of this.#unregistered) this.#finalizer.register(storage, storage.block, storage);
    this.#unregistered.clear();
    this.#registrationIsDue = false;
  }
}
