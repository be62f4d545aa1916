import { checkOptions } from "../../base/checks.js";
import { checkTensor, REF } from "../memory/storage-ref.js";
import { OUT } from "../methods/call.js";
import { inputOf, where } from "../methods/elementwise.js";
import type { Indexes, NestedIndexes } from "../methods/indexes.js";
import { alongAxis, byMask, nonzero, onOneAxis, onSeveralAxes, put, take } from "../methods/indexing/take.js";
import type { AxisOptions, PutOptions } from "../methods/options.js";
import { pick } from "../methods/pick.js";
import { broadcastTo } from "../methods/views.js";

import { computed } from "./core.js";
import type { Operand, OutOptions } from "./options.js";
import { ReductionMethods } from "./reductions.js";

/** Reading and writing elements by their positions. */
export abstract class IndexingMethods<Self> extends ReductionMethods<Self> {
  /**
   * The slices at `indexes` of `axis`, which only a vector may leave out. The shape of the indexes replaces that axis.
   * Here and below, indexes are nested arrays or an int32 tensor, and a negative one counts from the end.
   */
  take(indexes: NestedIndexes | Self, options?: AxisOptions & OutOptions<Self>): Self {
    return computed(this, take(this[REF].device, "take", onOneAxis, this[REF].view, indexes, options), options);
  }

  /** From each line along `axis`, by default the last, the elements that the same line of `indexes` names, as `argsort` does. */
  takeAlongAxis(indexes: NestedIndexes | Self, options?: AxisOptions & OutOptions<Self>): Self {
    return computed(
      this,
      take(this[REF].device, "takeAlongAxis", alongAxis, this[REF].view, indexes, options),
      options,
    );
  }

  /** NumPy's `a[i, j]`: `a.gather([i, j])` has indexes for each of the axes from `axis` (0 by default) on. They broadcast. */
  gather(indexes: readonly (NestedIndexes | Self)[], options?: AxisOptions & OutOptions<Self>): Self {
    return computed(this, take(this[REF].device, "gather", onSeveralAxes, this[REF].view, indexes, options), options);
  }

  /**
   * Writes `values`, broadcast, to the elements that `take` would read, and returns this tensor. Where an index repeats,
   * the last value stays; or, with `accumulate`, all are added in order.
   */
  put(indexes: NestedIndexes | Self, values: Operand<Self>, options?: PutOptions): this {
    put(this[REF].device, "put", onOneAxis, this, indexes, values, options);
    return this;
  }

  /** As `put`, to the elements that `takeAlongAxis` would read. */
  putAlongAxis(indexes: NestedIndexes | Self, values: Operand<Self>, options?: PutOptions): this {
    put(this[REF].device, "putAlongAxis", alongAxis, this, indexes, values, options);
    return this;
  }

  /** As `put`, to the elements that `gather` would read. */
  scatter(indexes: readonly (NestedIndexes | Self)[], values: Operand<Self>, options?: PutOptions): this {
    put(this[REF].device, "scatter", onSeveralAxes, this, indexes, values, options);
    return this;
  }

  /** NumPy's `a[mask]`: the slices where a mask of the first axes is not 0, along one new first axis. Not on WebGPU. */
  maskedSelect(mask: Self): Self {
    return computed(this, take(this[REF].device, "maskedSelect", byMask, this[REF].view, mask));
  }

  /** As `put`, to the elements that `maskedSelect` would read. Not on WebGPU. */
  maskedPut(mask: Self, values: Operand<Self>): this {
    put(this[REF].device, "maskedPut", byMask, this, mask, values);
    return this;
  }

  /** The same elements, with `value` wherever `mask` is not 0. The mask broadcasts to this shape. */
  maskedFill(mask: Self, value: Operand<Self>, options?: OutOptions<Self>): Self {
    const [{ device, view }, call] = [this[REF], "maskedFill"];
    const [condition, filler] = [checkTensor(device, call, mask), inputOf(device, call, value)];
    for (const input of [condition, filler]) if (typeof input !== "number") broadcastTo(call, input, view.shape);
    return computed(this, where(device, condition, filler, view, checkOptions(call, options, OUT)), options);
  }

  /** Where the elements that are not 0 lie, in row-major order: an int32 vector for each axis, as `gather` takes. Not on WebGPU. */
  nonzero(): Self[] {
    return nonzero(this[REF].device, this[REF].view).map((view) => computed(this, view));
  }

  /** The vector of this[i, indexes[i]], for a matrix; with `axis` 0, of this[indexes[i], i]. An index of −1 gives 0. */
  pick(indexes: Indexes | Self, options?: AxisOptions & OutOptions<Self>): Self {
    return computed(this, pick(this[REF].device, this[REF].view, indexes, options), options);
  }
}
