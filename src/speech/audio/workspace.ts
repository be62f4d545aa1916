import type { Backend, Executable } from "../../backend/backend.js";
import type { DType } from "../../base/dtype.js";
import { UnsupportedError } from "../../base/errors.js";
import { narrow, type Shape } from "../../base/layout.js";
import { ProgramBuilder } from "../../ops/builder.js";
import { type PackedMatrix, packedLength, panelWidth } from "../../ops/packed.js";
import { type Block, bytesFor, denseView, type View } from "../../ops/view.js";
import type { Engine } from "../../tensor/engine.js";
import { backendOf } from "../../tensor/internal.js";

/** A column of a matrix that is zero outside rows start … start + weights.length. */
export interface Filter {
  readonly start: number;
  readonly weights: ArrayLike<number>;
}

/** Emits the ops that compute each row of `out` from the same row of `input`. Returns `out`. */
export type RowMap = (builder: ProgramBuilder, out: View, input: View) => View;

/** Backend memory and programs that are freed together. They belong to no scope of the engine. */
export class Workspace {
  readonly #engine: Engine;
  readonly #backend: Backend;
  readonly #borrow: NonNullable<Backend["borrow"]>;
  readonly #blocks: Block[] = [];
  readonly #executables: Executable[] = [];

  constructor(engine: Engine) {
    const backend = backendOf(engine);
    if (!backend.borrow) {
      throw new UnsupportedError(
        `Audio cannot be processed on the ${backend.info.backend} backend: use a wasm engine for the features`,
      );
    }
    this.#engine = engine;
    this.#backend = backend;
    this.#borrow = backend.borrow.bind(backend);
  }

  /** Throws if the engine, and this memory with it, has been disposed. */
  checkEngine(): void {
    backendOf(this.#engine);
  }

  /** A contiguous view whose contents are undefined. */
  allocate(shape: Shape, dtype: DType = "float32"): View {
    const block = this.#backend.allocate(bytesFor(shape, dtype));
    this.#blocks.push(block);
    return denseView(block, shape, dtype);
  }

  constant(data: Float32Array, shape: Shape = [data.length]): View {
    const view = this.allocate(shape);
    this.write(view, data);
    return view;
  }

  /** Converts `data` to the view's dtype on its way in. */
  write(view: View, data: ArrayLike<number>): void {
    this.#borrow(view.block, view.dtype).set(data, view.offset);
  }

  /** Fills `into` from the start of the contiguous `view`. */
  read(view: View, into: Float32Array): void {
    into.set(this.#borrow(view.block, view.dtype).subarray(view.offset, view.offset + into.length));
  }

  /**
   * The product with the matrix whose columns are `filters`. Each panel of columns gets a gemm of its own over
   * only the rows where it is not zero, which for a mel bank or a resampler is a small part of the matrix.
   */
  filterBank(filters: readonly Filter[]): RowMap {
    const width = panelWidth("float32");
    const panels: { column: number; start: number; packed: PackedMatrix }[] = [];
    for (let column = 0; column < filters.length; column += width) {
      const group = filters.slice(column, column + width);
      const start = Math.min(...group.map((filter) => filter.start));
      const end = Math.max(start + 1, ...group.map((filter) => filter.start + filter.weights.length));
      const shape = [end - start, group.length];
      const dense = new Float32Array(shape[0] * shape[1]);
      group.forEach(({ start: first, weights }, j) => {
        for (let i = 0; i < weights.length; i++) dense[(first - start + i) * group.length + j] = weights[i];
      });
      panels.push({ column, start, packed: this.#pack(this.constant(dense, shape)) });
    }
    return (builder, out, input) => {
      for (const { column, start, packed } of panels) {
        const [rows, columns] = packed.shape;
        builder.gemm(narrow(out, 1, column, columns), [narrow(input, 1, start, rows)], [packed]);
      }
      return out;
    };
  }

  #pack(source: View): PackedMatrix {
    const data = this.allocate([packedLength("float32", source.shape)]);
    this.#backend.run({ kind: "pack", out: data, source, format: "float32" });
    return { format: "float32", shape: source.shape, data };
  }

  /** Encodes the ops that `emit` gives, to run many times. */
  prepare(emit: (builder: ProgramBuilder) => void): Executable {
    const builder = new ProgramBuilder();
    emit(builder);
    const executable = this.#backend.prepare(builder.program);
    this.#executables.push(executable);
    return executable;
  }

  /** Returns what `build` makes in this workspace, or frees the workspace if it throws. */
  holding<T>(build: () => T): T {
    try {
      return build();
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  dispose(): void {
    if (this.#engine.device.disposed) return;
    for (const executable of this.#executables.splice(0)) executable.dispose();
    for (const block of this.#blocks.splice(0)) this.#backend.free(block);
  }
}

/** The first `rows` rows of a buffer that is sized for a full block. */
export function top(buffer: View, rows: number): View {
  return narrow(buffer, 0, 0, rows);
}
