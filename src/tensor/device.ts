import type { Backend } from "../backend/backend.js";
import { describe } from "../base/describe.js";
import type { DType } from "../base/dtype.js";
import { ArgumentError, DisposedError, OutOfMemoryError, UnsupportedError } from "../base/errors.js";
import { formatShape, type Shape, sizeOf } from "../base/layout.js";
import { type Block, bytesFor, denseView, type View } from "../ops/view.js";
import { MAX_ELEMENTS } from "./checks.js";
import { Handle, handleOf, Storage } from "./handle.js";

/** The inside of an engine, which all its tensors share: the backend, and the books on its memory. */
export class Device {
  /** What the innermost running scope has made and not yet disposed. */
  scope: Set<Handle> | undefined;
  /** Buffers that `borrow` has handed out. Data that comes back from one must be copied before allocating. */
  readonly lent = new WeakSet<ArrayBufferLike>();
  #backend: Backend | undefined;
  /** Registering costs more than allocating, and finalisers run only between tasks. So it waits for a microtask. */
  readonly #unregistered = new Set<Storage>();
  #registrationIsDue = false;
  readonly #finaliser = new FinalizationRegistry<Block>((block) => this.#backend?.free(block));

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

  /** The handle of an argument that has to be one of this engine's tensors. */
  handleOf(what: string, value: unknown, kind: Handle["kind"] = "tensor"): Handle {
    const handle = handleOf(value);
    if (handle?.kind !== kind) throw new ArgumentError(`${what} needs a ${kind}, not ${describe(value)}`);
    if (handle.device === this) return handle;
    throw new ArgumentError(`${what} was given a ${kind} of another engine. Bring tensors over with toEngine(engine)`);
  }

  viewOf(what: string, value: unknown): View {
    return this.handleOf(what, value).view;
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

  /** Gives newly allocated memory its owner. */
  own(view: View, kind?: Handle["kind"]): Handle {
    return new Handle(this, this.track(view.block), view, true, kind);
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
    if (!this.#unregistered.delete(storage)) this.#finaliser.unregister(storage);
    this.#backend?.free(storage.block);
  }

  dispose(): void {
    const backend = this.#backend;
    this.#backend = undefined;
    backend?.dispose();
  }

  #register(): void {
    for (const storage of this.#unregistered) this.#finaliser.register(storage, storage.block, storage);
    this.#unregistered.clear();
    this.#registrationIsDue = false;
  }
}
