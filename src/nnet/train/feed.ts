import type { DType, TypedArray } from "../../base/dtype.js";
import type { Shape } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import type { Memory } from "../runtime/memory.js";
import type { Batch } from "./batch.js";

/** The memory through which a prepared step gets its batch. */
export class Feed {
  readonly #memory: Memory;
  readonly #inlets: { readonly view: View; readonly values: (batch: Batch) => TypedArray }[] = [];

  constructor(memory: Memory) {
    this.#memory = memory;
  }

  /** A view that holds `values(batch)` whenever the step runs. Inlets are filled in the order of their making. */
  inlet(shape: Shape, dtype: DType, values: (batch: Batch) => TypedArray): View {
    const view = this.#memory.allocate(shape, dtype);
    this.#inlets.push({ view, values });
    return view;
  }

  write(batch: Batch): void {
    const { backend } = this.#memory;
    for (const { view, values } of this.#inlets) backend.write(view.block, 0, values(batch));
  }

  dispose(): void {
    for (const { view } of this.#inlets) this.#memory.free(view);
  }
}
