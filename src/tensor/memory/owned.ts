import type { Backend } from "../../backend/backend.js";
import type { PlanMemory } from "../../backend/plan.js";
import type { DType } from "../../base/dtype.js";
import { DisposedError, UnsupportedError } from "../../base/errors.js";
import type { Shape } from "../../base/layout.js";
import type { Block, View } from "../../ops/view.js";
import type { Device } from "./device.js";

/** The engine memory of one model or compiled function. It belongs to no scope, and is all freed together at the end. */
export class OwnedMemory implements PlanMemory {
  readonly dependents = new Set<{ dispose(): void }>();
  readonly #device: Device;
  readonly #owner: string;
  readonly #blocks = new Set<Block>();
  #arena: Block | undefined;
  #disposed = false;

  /** `owner` is a word for error messages, such as "model". */
  constructor(device: Device, owner: string) {
    this.#device = device;
    this.#owner = owner;
  }

  /** Whether it or its engine has been disposed. */
  get disposed(): boolean {
    return this.#disposed || this.#device.disposed;
  }

  get backend(): Backend {
    this.checkAlive();
    return this.#device.backend;
  }

  checkAlive(): void {
    if (this.disposed) {
      throw new DisposedError(`The ${this.#owner} was used after ${this.#disposed ? "it" : "its engine"} was disposed`);
    }
    if (this.#device.recording) throw new UnsupportedError(`A ${this.#owner} cannot be used inside a traced function`);
  }

  allocate(shape: Shape, dtype: DType = "float32"): View {
    this.checkAlive();
    const view = this.#device.allocate(shape, dtype);
    this.#blocks.add(view.block);
    return view;
  }

  /** As `allocate`, but filled by `fill`, and freed again if that throws. */
  allocateWith(shape: Shape, fill: (view: View) => void): View {
    this.checkAlive();
    const view = this.#device.allocateWith(shape, "float32", fill);
    this.#blocks.add(view.block);
    return view;
  }

  /** The working memory of all plans, since no two run at once. It grows to fit the largest, losing its contents. */
  arena(bytes: number): Block {
    this.checkAlive();
    if (this.#arena && this.#arena.bytes >= bytes) return this.#arena;
    this.free(this.#arena && { block: this.#arena });
    this.#arena = undefined;
    this.#arena = this.allocate([bytes / Float32Array.BYTES_PER_ELEMENT]).block;
    return this.#arena;
  }

  free(view: Pick<View, "block"> | undefined): void {
    if (view && this.#blocks.delete(view.block) && !this.disposed) this.#device.backend.free(view.block);
  }

  dispose(): void {
    if (!this.disposed) {
      for (const dependent of this.dependents) dependent.dispose();
      for (const block of this.#blocks) this.#device.backend.free(block);
    }
    this.#blocks.clear();
    this.#disposed = true;
  }
}

/** Disposes the resources of a model, stream or compiled function that was dropped without `dispose`. */
export const finalizer = new FinalizationRegistry<{ dispose(): void }>((resources) => resources.dispose());
