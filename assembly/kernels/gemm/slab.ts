/**
 * What a micro-kernel is asked to do, and the order in which every product is summed.
 *
 * Each tap's k is cut at the multiples of `CHAIN`. A chain of multiply-adds starts from zero, and is then added to the
 * sums. So rounding errors stay small, and an element's bits do not depend on which kernel, block or thread computed it.
 */

import { CHAIN } from "../../../src/ops/summation";

/** One block of k of one tap, for a run of columns. It holds whole chains, or a part of one. */
@unmanaged
export class Slab {
  /** Which product of a batch. */
  product: i32;
  /** The first row of the first panel. */
  b: usize;
  bRowStride: isize;
  bColumnStride: isize;
  panelStride: isize;
  panels: i32;
  /** The length along k: at least 1. */
  depth: i32;
  /** The rows of a are this far apart, and have unit stride. */
  aRowStride: isize;
  /** The rows of sums are this far apart, and have room for a multiple of four panels. */
  sumsStride: isize;
  /** The offset from the sums to a second matrix like them, which holds a chain that is not finished. */
  unfinished: isize;
  /** The offset from the sums to where the results go: 0, or `unfinished`. */
  target: isize;
  /** How far a strip's prefetching advances for every four k: four rows of a panel, shared among the strips. */
  aheadStep: isize;
  /** For a paired product: the distance from a panel of one tap to the same panel of the other. */
  tapStride: isize;
  /** Whether another panel follows the last, that this thread will use soon. */
  continues: bool;
  /** Whether the chain goes on from an earlier slab, rather than start at zero. */
  resumes: bool;
  /** Whether the slab's first chain is added to the sums, rather than stored. Later ones always are. */
  adds: bool;
  /** Whether b has contiguous columns instead of contiguous rows, which only `rowsByColumns` can read. */
  byColumns: bool;

  /** Covers up to `most` steps from `k`, in a tap of `length` steps. `hasSums` says that a chain came before k = 0. */
  @inline seek(k: i32, most: i32, length: i32, hasSums: bool): void {
    const inChain = k & (CHAIN - 1);
    const depth = min(length - k, most >= CHAIN ? most : min(most, CHAIN - inChain));
    const endsChain = inChain + depth >= CHAIN || k + depth == length;
    this.depth = depth;
    this.resumes = inChain != 0;
    this.adds = endsChain && (hasSums || k >= CHAIN);
    this.target = endsChain ? 0 : this.unfinished;
  }

  /** Restores a slab of whole chains, after `seek` has stepped through its parts. */
  @inline rewind(depth: i32, adds: bool): void {
    this.seek(0, max(depth, CHAIN), depth, adds);
  }
}

/** A depth that cuts `length` into about equal slabs of whole chains. It is at most `most`, but at least one chain. */
@inline
export function wholeChains(length: i32, most: i32): i32 {
  return evenStep(length, max(most & -CHAIN, CHAIN), CHAIN);
}

/** Cuts `length` into the fewest parts of at most `most`, about equal, and multiples of `unit`, a power of two. */
@inline
export function evenStep(length: i32, most: i32, unit: i32): i32 {
  const step = length <= most ? length : (length - 1) / ((length - 1) / most + 1) + 1;
  return (step + unit - 1) & -unit;
}
