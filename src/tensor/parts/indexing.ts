import { REF } from "../memory/storage-ref.js";
import type { Indexes } from "../methods/indexes.js";
import type { AxisOptions, TopkOptions } from "../methods/options.js";
import { pick } from "../methods/pick.js";
import { topk } from "../methods/topk.js";

import { computed } from "./core.js";
import type { OutOptions } from "./options.js";
import { ReductionMethods } from "./reductions.js";

/** Finding and taking elements by their positions. */
export abstract class IndexingMethods<Self> extends ReductionMethods<Self> {
  /**
   * The `k` largest values along `axis`, by default the last, and their positions as int32. The largest comes first,
   * and of equal values the earlier. NaN counts as larger than any number.
   */
  topk(k: number, options?: TopkOptions): { values: Self; indexes: Self } {
    const [values, indexes] = topk(this[REF].device, this[REF].view, k, options).map((view) => computed(this, view));
    return { values, indexes };
  }

  /** The vector of this[i, indexes[i]], for a matrix; with `axis` 0, of this[indexes[i], i]. An index of −1 gives 0. */
  pick(indexes: Indexes | Self, options?: AxisOptions & OutOptions<Self>): Self {
    return computed(this, pick(this[REF].device, this[REF].view, indexes, options), options);
  }
}
