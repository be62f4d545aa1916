import { REF } from "../memory/storage-ref.js";
import type { NestedData } from "../methods/host-data.js";
import { quantile } from "../methods/indexing/quantile.js";
import { bincount, type UniquePart, unique } from "../methods/indexing/sets.js";
import { isin, searchSorted, sort, topk } from "../methods/indexing/sort.js";
import type { SearchSortedOptions, SortOptions, TopkOptions } from "../methods/options.js";

import { computed, type TensorCore } from "./core.js";
import { IndexingMethods } from "./indexing.js";
import type { BincountOptions, OutOptions, ReduceOptions } from "./options.js";

/** Sorting, searching and sets. */
export abstract class SortingMethods<Self> extends IndexingMethods<Self> {
  /** The values in order along `axis`, by default the last. The sort is stable, and NaN comes last in either direction. */
  sort(options?: SortOptions & OutOptions<Self>): Self {
    return computed(this, sort(this[REF].device, "sort", this[REF].view, options), options);
  }

  /** The positions, as int32, from which `sort` takes its values. */
  argsort(options?: SortOptions & OutOptions<Self>): Self {
    return computed(this, sort(this[REF].device, "argsort", this[REF].view, options), options);
  }

  /**
   * The `k` largest values along `axis`, by default the last, and their positions as int32. The largest comes first,
   * and of equal values the earlier. NaN counts as larger than any number.
   */
  topk(k: number, options?: TopkOptions): { values: Self; indexes: Self } {
    const [values, indexes] = topk(this[REF].device, this[REF].view, k, options).map((view) => computed(this, view));
    return { values, indexes };
  }

  /** The middle value, or the mean of the middle two, in floating point. It is NaN if any element is, or there are none. */
  median(options?: ReduceOptions<Self>): Self {
    return computed(this, quantile(this[REF].device, "median", this[REF].view, 0.5, options), options);
  }

  /** As `median`, at a fraction `q` of the way from least to greatest, interpolated linearly. A list adds a first axis. */
  quantile(q: number | readonly number[], options?: ReduceOptions<Self>): Self {
    return computed(this, quantile(this[REF].device, "quantile", this[REF].view, q, options), options);
  }

  /** Where each of `values` would go into this ascending vector, as int32. */
  searchSorted(values: NestedData | Self, options?: SearchSortedOptions & OutOptions<Self>): Self {
    return computed(this, searchSorted(this[REF].device, this[REF].view, values, options), options);
  }

  /** 1 where the element equals one of `members`, and 0 elsewhere. NaN equals nothing. */
  isin(members: NestedData | Self, options?: OutOptions<Self>): Self {
    return computed(this, isin(this[REF].device, this[REF].view, members, options), options);
  }

  /** How often each of 0, 1, 2 … occurs in this int32 tensor; or the sum of its `weights`. WebGPU needs the `length`. */
  bincount(options?: BincountOptions<Self>): Self {
    return computed(this, bincount(this[REF].device, this[REF].view, options));
  }

  /** The distinct values, as an ascending vector. Each NaN is distinct. Like the three below, not on WebGPU. */
  uniqueValues(): Self {
    return uniqueOf(this, "uniqueValues", "values").values;
  }

  /** The distinct values, and how often each occurs. */
  uniqueCounts(): { values: Self; counts: Self } {
    return uniqueOf(this, "uniqueCounts", "values", "counts");
  }

  /** The distinct values, and for each element its position among them: `values.take(inverseIndexes)` equals this tensor. */
  uniqueInverse(): { values: Self; inverseIndexes: Self } {
    return uniqueOf(this, "uniqueInverse", "values", "inverseIndexes");
  }

  /** All that the others give, and the row-major position at which each value first occurs. */
  uniqueAll(): { values: Self; indexes: Self; inverseIndexes: Self; counts: Self } {
    return uniqueOf(this, "uniqueAll", "values", "indexes", "inverseIndexes", "counts");
  }
}

function uniqueOf<Self, Part extends UniquePart>(
  tensor: TensorCore<Self>,
  call: string,
  ...parts: Part[]
): Record<Part, Self> {
  const views = unique(tensor[REF].device, call, tensor[REF].view, parts);
  return Object.fromEntries(parts.map((part, i) => [part, computed(tensor, views[i])])) as Record<Part, Self>;
}
