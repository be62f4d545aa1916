import type { Shape } from "../../base/layout.js";
import { REF } from "../memory/storage-ref.js";
import { flatten, repeat, roll, tile, triangle } from "../methods/arranging/copies.js";
import { pad } from "../methods/arranging/pad.js";
import type { AxesOptions, AxisOptions, OffsetOptions, PadOptions, PadWidths } from "../methods/options.js";

import { computed } from "./core.js";
import type { OutOptions } from "./options.js";
import { SortingMethods } from "./sorting.js";

/** Copies of the elements in another arrangement. */
export abstract class ArrangingMethods<Self> extends SortingMethods<Self> {
  /** A copy as a vector, in row-major order. */
  flatten(options?: OutOptions<Self>): Self {
    return computed(this, flatten(this[REF].device, this[REF].view, options), options);
  }

  /** The lower triangle of the last two axes, with 0 above the diagonal. */
  tril(options?: OffsetOptions & OutOptions<Self>): Self {
    return computed(this, triangle(this[REF].device, "tril", this[REF].view, options), options);
  }

  /** The upper triangle of the last two axes, with 0 below the diagonal. */
  triu(options?: OffsetOptions & OutOptions<Self>): Self {
    return computed(this, triangle(this[REF].device, "triu", this[REF].view, options), options);
  }

  /** A copy with a border: `image.pad([[1, 1], [2, 2], [0, 0]], { mode: "edge" })`. */
  pad(widths: PadWidths, options?: PadOptions & OutOptions<Self>): Self {
    return computed(this, pad(this[REF].device, this[REF].view, widths, options), options);
  }

  /** The elements moved `shift` places on along each `axis`, and round from its end. Without one, in row-major order. */
  roll(shift: number | readonly number[], options?: AxesOptions & OutOptions<Self>): Self {
    return computed(this, roll(this[REF].device, this[REF].view, shift, options), options);
  }

  /** The whole tensor, so many times along each axis. The counts are matched with the axes from the last. */
  tile(repetitions: Shape, options?: OutOptions<Self>): Self {
    return computed(this, tile(this[REF].device, this[REF].view, repetitions, options), options);
  }

  /**
   * Each slice of `axis` so many times in a row; without an axis, each element, as a vector. There is one count, or one for
   * each slice. On WebGPU the counts cannot be a tensor.
   */
  repeat(counts: number | readonly number[] | Int32Array | Self, options?: AxisOptions & OutOptions<Self>): Self {
    return computed(this, repeat(this[REF].device, this[REF].view, counts, options), options);
  }
}
