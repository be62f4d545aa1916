import { REF } from "../memory/storage-ref.js";
import type { Indexes, IndexPairs } from "../methods/indexes.js";
import type { AlphaOptions } from "../methods/options.js";
import { RowCall } from "../methods/rows.js";
import { ProductMethods } from "./products.js";

/** Kaldi's row family, on matrices: one index or pair for each row (or column). Single indexes may be an int32 tensor. */
export abstract class RowMethods<Self> extends ProductMethods<Self> {
  /** Row i becomes row `indexes[i]` of `source`; −1 gives zeros. */
  copyRows(source: Self, indexes: Indexes | Self): this {
    new RowCall(this[REF].device, "copyRows").copy(this, source, indexes);
    return this;
  }

  /** Adds alpha times row `indexes[i]` of `source` to row i; −1 skips it. */
  addRows(source: Self, indexes: Indexes | Self, options?: AlphaOptions): this {
    new RowCall(this[REF].device, "addRows").add(this, source, indexes, options);
    return this;
  }

  /** Row i becomes the row that `pairs[i]` names as `[source, row]`; −1 gives zeros. */
  copyRowsMulti(sources: readonly Self[], pairs: IndexPairs): this {
    new RowCall(this[REF].device, "copyRowsMulti").gatherPairs(this, sources, pairs, 0);
    return this;
  }

  /** Adds alpha times the row that `pairs[i]` names as `[source, row]` to row i; −1 skips it. */
  addRowsMulti(sources: readonly Self[], pairs: IndexPairs, options?: AlphaOptions): this {
    new RowCall(this[REF].device, "addRowsMulti").gatherPairs(this, sources, pairs, 1, options);
    return this;
  }

  /** Copies row i to the row that `pairs[i]` names as `[target, row]`; −1 skips it. Of two for one row, the later wins. */
  copyToRowsMulti(targets: readonly Self[], pairs: IndexPairs): this {
    new RowCall(this[REF].device, "copyToRowsMulti").copyToPairs(this, targets, pairs);
    return this;
  }

  /** Adds alpha times row i to the row that `pairs[i]` names as `[target, row]`; −1 skips it. Pairs may repeat. */
  addToRowsMulti(targets: readonly Self[], pairs: IndexPairs, options?: AlphaOptions): this {
    new RowCall(this[REF].device, "addToRowsMulti").addToPairs(this, targets, pairs, options);
    return this;
  }

  /** Adds alpha times the sum of the rows of `source` in `ranges[i]`, given as `[start, end]`, to row i. */
  addRowRanges(source: Self, ranges: IndexPairs, options?: AlphaOptions): this {
    new RowCall(this[REF].device, "addRowRanges").gatherRanges(this, source, ranges, 1, options);
    return this;
  }

  /** Column i becomes column `indexes[i]` of `source`; −1 gives zeros. */
  copyCols(source: Self, indexes: Indexes | Self): this {
    new RowCall(this[REF].device, "copyCols", "columns").copy(this, source, indexes);
    return this;
  }

  /** Adds alpha times column `indexes[i]` of `source` to column i; −1 skips it. */
  addCols(source: Self, indexes: Indexes | Self, options?: AlphaOptions): this {
    new RowCall(this[REF].device, "addCols", "columns").add(this, source, indexes, options);
    return this;
  }

  /** Column i becomes the sum of the columns of `source` in `ranges[i]`, given as `[start, end]`. */
  sumColumnRanges(source: Self, ranges: IndexPairs): this {
    new RowCall(this[REF].device, "sumColumnRanges", "columns").gatherRanges(this, source, ranges, 0);
    return this;
  }
}
