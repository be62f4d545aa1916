import type { Backend } from "../../../backend/backend.js";
import { type DType, dtypeOf, type TypedArray } from "../../../base/dtype.js";
import { DisposedError } from "../../../base/errors.js";
import { type Shape, sizeOf } from "../../../base/layout.js";
import { evenlySpacedRows, ProgramBuilder } from "../../../ops/builder.js";
import type { Op } from "../../../ops/op.js";
import type { Block, View } from "../../../ops/view.js";
import type { Engine } from "../../../tensor/engine.js";
import { backendOf, viewOf } from "../../../tensor/internal.js";
import type { Tensor } from "../../../tensor/tensor.js";

/** A builder that runs each op at once. Its operands must be allocated already, so it has no scratch or constants. */
class EagerBuilder extends ProgramBuilder {
  constructor(readonly memory: Memory) {
    super();
  }

  override emit(op: Op): void {
    this.memory.backend.run(op);
  }
}

/** The engine memory of one model, computer or trainer. It belongs to no scope, and is all freed together at the end. */
export class Memory {
  readonly engine: Engine;
  readonly eager: ProgramBuilder = new EagerBuilder(this);
  readonly #owner: string;
  readonly #blocks = new Set<Block>();
  /** Holders of other backend resources, such as plans, to be disposed with this. Each removes itself when disposed. */
  readonly dependents = new Set<{ dispose(): void }>();
  #arena: Block | undefined;
  #disposed = false;

  /** `owner` is a word for error messages, such as "model". */
  constructor(engine: Engine, owner: string) {
    backendOf(engine);
    this.engine = engine;
    this.#owner = owner;
  }

  /** Whether it or its engine has been disposed. */
  get disposed(): boolean {
    return this.#disposed || this.engine.device.disposed;
  }

  get backend(): Backend {
    this.checkAlive();
    return backendOf(this.engine);
  }

  checkAlive(): void {
    if (!this.disposed) return;
    throw new DisposedError(`The ${this.#owner} was used after ${this.#disposed ? "it" : "its engine"} was disposed`);
  }

  allocate(shape: Shape, dtype: DType = "float32"): View {
    this.checkAlive();
    const view = this.engine.device.allocate(shape, dtype);
    this.#blocks.add(view.block);
    return view;
  }

  /** The working memory of all plans, since no two run at once. It grows to fit the largest, losing its contents. */
  arena(bytes: number): Block {
    if (this.#arena && this.#arena.bytes >= bytes) return this.#arena;
    this.free(this.#arena && { block: this.#arena });
    this.#arena = undefined;
    this.#arena = this.allocate([bytes / Float32Array.BYTES_PER_ELEMENT]).block;
    return this.#arena;
  }

  upload(data: TypedArray, shape: Shape = [data.length]): View {
    const view = this.allocate(shape, dtypeOf(data));
    this.backend.write(view.block, 0, data);
    return view;
  }

  /** The values, at the time of the call, of a float32 or int32 view that fills its block. */
  async read({ block, dtype, shape }: View): Promise<Float32Array | Int32Array> {
    const values = new (dtype === "int32" ? Int32Array : Float32Array)(sizeOf(shape));
    await this.backend.read(block, 0, values);
    return values;
  }

  /** As `allocate`, but filled by `fill`, and freed again if that throws. */
  allocateWith(shape: Shape, fill: (view: View) => void): View {
    this.checkAlive();
    const view = this.engine.device.allocateWith(shape, "float32", fill);
    this.#blocks.add(view.block);
    return view;
  }

  /** A new tensor for the caller, filled by `fill`, and disposed again if that throws. */
  tensorWith(shape: Shape, fill: (view: View) => void): Tensor {
    this.checkAlive();
    const tensor = this.engine.empty(shape);
    try {
      fill(viewOf(tensor, this.engine));
      return tensor;
    } catch (error) {
      tensor.dispose();
      throw error;
    }
  }

  /** Row i of `out` becomes row rowOf(i) of `source`, clamped to the rows that there are. */
  gatherClamped(out: View, source: View, rowOf: (i: number) => number): void {
    const last = source.shape[0] - 1;
    const rows = new Int32Array(out.shape[0]).map((_, i) => Math.max(0, Math.min(last, rowOf(i))));
    const spaced = last >= 0 && evenlySpacedRows(source, rows);
    if (spaced) {
      this.eager.map("copy", out, spaced);
      return;
    }
    const indexes = this.upload(rows);
    try {
      this.backend.run({ kind: "copyRows", out, source, indexes });
    } finally {
      this.free(indexes);
    }
  }

  free(view: Pick<View, "block"> | undefined): void {
    if (view && this.#blocks.delete(view.block) && !this.disposed) this.backend.free(view.block);
  }

  dispose(): void {
    if (!this.disposed) {
      for (const dependent of this.dependents) dependent.dispose();
      for (const block of this.#blocks) this.backend.free(block);
    }
    this.#blocks.clear();
    this.#disposed = true;
  }
}

/** Disposes the resources of a model, stream or computer that was dropped without `dispose`. */
export const finalizer = new FinalizationRegistry<{ dispose(): void }>((resources) => resources.dispose());
