import { checkOptions } from "../../base/checks.js";
import { ShapeError, UnsupportedError } from "../../base/errors.js";
import type { Shape } from "../../base/layout.js";
import { overlaps } from "../../ops/overlap.js";
import { checkTensor, REF, refOf } from "../memory/storage-ref.js";
import type { AxesOptions, AxisOptions } from "../methods/options.js";
import * as views from "../methods/views.js";

import { derived, TensorCore } from "./core.js";

/** Other layouts of the same storage. */
export abstract class ViewMethods<Self> extends TensorCore<Self> {
  /** A view of `length` positions of `axis`, from `start`. They must all exist. */
  narrow(axis: number, start: number, length: number): Self {
    return derived(this, views.narrow(this[REF].view, axis, start, length));
  }

  /** A view of position `index` of `axis`, without that axis. A negative index counts from the end. */
  select(axis: number, index: number): Self {
    return derived(this, views.select(this[REF].view, axis, index));
  }

  /**
   * A view of every `step`th position of `axis`, as Python's `[start:end:step]`: a negative bound counts from
   * the end, bounds are clipped to the axis, and a negative step runs backwards.
   */
  slice(axis: number, start?: number, end?: number, step?: number): Self {
    return derived(this, views.slice(this[REF].view, axis, start, end, step));
  }

  /** The transpose of a matrix, as a view. */
  t(): Self {
    return derived(this, views.transposeMatrix(this[REF].view));
  }

  /** A view with two axes exchanged. */
  transpose(first: number, second: number): Self {
    return derived(this, views.transpose(this[REF].view, first, second));
  }

  /** A view whose axis i is this tensor's axis `axes[i]`. */
  permute(axes: readonly number[]): Self {
    return derived(this, views.permute(this[REF].view, axes));
  }

  /** A view with axis `from` at position `to`, and the others in their order. Both may be lists. */
  moveAxis(from: number | readonly number[], to: number | readonly number[]): Self {
    return derived(this, views.moveAxis(this[REF].view, from, to));
  }

  /** A view that runs backwards along all axes, or those that `axis` names. */
  flip(options?: AxesOptions): Self {
    return derived(this, views.flip(this[REF].view, checkOptions("flip", options, ["axis"]).axis));
  }

  /**
   * A view of the same elements, in the same logical order, under another shape. One length may be −1, to be
   * inferred. Throws where that would take a copy: call `contiguous` first.
   */
  reshape(shape: Shape): Self {
    return derived(this, views.reshape(this[REF].view, shape));
  }

  /** A view without `axis`, which must have length 1; or without every axis of length 1. */
  squeeze(axis?: number): Self {
    return derived(this, views.squeeze(this[REF].view, axis));
  }

  /** A view with a new axis of length 1, at position `axis` of the result. */
  unsqueeze(axis: number): Self {
    return derived(this, views.unsqueeze(this[REF].view, axis));
  }

  /** A view broadcast to `shape`, where −1 keeps a length. If it repeats elements, it cannot be written to. */
  expand(shape: Shape): Self {
    return derived(this, views.expand(this[REF].view, shape));
  }

  /** A view of the diagonal of the last two axes, `offset` places above the main one. */
  diagonal(offset?: number): Self {
    return derived(this, views.diagonal(this[REF].view, offset));
  }

  /**
   * A view of the windows of `size` positions along `axis`, `step` apart (1 by default). `axis` then counts the
   * windows, and a new last axis runs through each. If they overlap, the view cannot be written to.
   */
  unfold(axis: number, size: number, step?: number): Self {
    return derived(this, views.unfold(this[REF].view, axis, size, step));
  }

  /** Views that divide `axis` (0 by default) into a number of equal parts, or into parts of the given lengths. */
  split(parts: number | readonly number[], options?: AxisOptions): Self[] {
    const { axis } = checkOptions("split", options, ["axis"]);
    return views.split(this[REF].view, parts, axis).map((view) => derived(this, view));
  }

  /** A view of each position of `axis` (0 by default), without that axis. */
  unstack(options?: AxisOptions): Self[] {
    const { axis } = checkOptions("unstack", options, ["axis"]);
    return views.unstack(this[REF].view, axis).map((view) => derived(this, view));
  }

  /** A view of each position of the first axis in turn. Those of a vector have no axes: for numbers, use `toArray`. */
  *[Symbol.iterator](): IterableIterator<Self> {
    if (this.rank === 0) throw new ShapeError("A tensor with no axes cannot be iterated. Use item()");
    for (let i = 0; i < this[REF].view.shape[0]; i++) yield this.select(0, i);
  }

  /**
   * Whether some element belongs to both, so that a write to one can change the other. Two columns of one matrix
   * share none, though they interleave in storage.
   */
  sharesMemory(other: Self): boolean {
    const device = refOf(other)?.device ?? this[REF].device;
    if (this[REF].device.recording) throw new UnsupportedError("sharesMemory cannot be traced: each call may differ");
    return overlaps(this[REF].view, checkTensor(device, "sharesMemory", other));
  }
}
