import { checkTensor, REF } from "../memory/storage-ref.js";
import * as norms from "../methods/norms.js";
import type { AxisOptions, CumulativeOptions, DiffOptions } from "../methods/options.js";
import * as reduce from "../methods/reduce.js";
import * as scan from "../methods/scan.js";
import { softmax } from "../methods/softmax.js";

import { computed } from "./core.js";
import { LogicMethods } from "./logic.js";
import type { NormOptions, OutOptions, ReduceOptions, ScaledOptions, VarianceOptions } from "./options.js";

/** Reductions, and what runs along an axis. */
export abstract class ReductionMethods<Self> extends LogicMethods<Self> {
  /**
   * The sum, over all axes unless `axis` names some; or, with the options, alpha·sum + beta·out.
   * Sums stay accurate at any length. That of int32 is float64, so it does not wrap.
   */
  sum(options?: ReduceOptions<Self> & ScaledOptions<Self>): Self {
    return computed(this, reduce.sum(this[REF].device, this[REF].view, options), options);
  }

  /**
   * The dot product of two vectors. With `axis`, the sum of this·other over it, for any shapes that broadcast,
   * and without forming the products: `m.dot(n.t(), { axis: 1 })` is the diagonal of m·n.
   */
  dot(other: Self, options?: ReduceOptions<Self> & ScaledOptions<Self>): Self {
    return computed(
      this,
      reduce.dot(this[REF].device, this[REF].view, checkTensor(this[REF].device, "dot", other), options),
      options,
    );
  }

  /** The mean, in floating point. That of no elements is NaN. */
  mean(options?: ReduceOptions<Self>): Self {
    return computed(this, reduce.mean(this[REF].device, this[REF].view, options), options);
  }

  /** The mean squared distance from the mean. */
  variance(options?: VarianceOptions<Self>): Self {
    return computed(this, reduce.spread(this[REF].device, "variance", this[REF].view, options), options);
  }

  /** The standard deviation: the root of `variance`. */
  std(options?: VarianceOptions<Self>): Self {
    return computed(this, reduce.spread(this[REF].device, "std", this[REF].view, options), options);
  }

  /** The product. That of no elements is 1, and that of int32 is float64. */
  prod(options?: ReduceOptions<Self>): Self {
    return computed(this, scan.prod(this[REF].device, this[REF].view, options), options);
  }

  /** ln Σeˣ. Large inputs do not overflow. */
  logSumExp(options?: ReduceOptions<Self>): Self {
    return computed(this, reduce.logSumExp(this[REF].device, this[REF].view, options), options);
  }

  /** The p-norm of the elements, (Σ|x|ᵖ)^(1/p); by default the Euclidean one. */
  norm(options?: NormOptions<Self>): Self {
    return computed(this, norms.norm(this[REF].device, this[REF].view, options), options);
  }

  /** The least element, or NaN if any is. That of no elements is +∞, or the greatest int32. */
  min(options?: ReduceOptions<Self>): Self {
    return computed(this, reduce.extreme(this[REF].device, "min", this[REF].view, options), options);
  }

  /** The greatest element, or NaN if any is. That of no elements is −∞, or the least int32. */
  max(options?: ReduceOptions<Self>): Self {
    return computed(this, reduce.extreme(this[REF].device, "max", this[REF].view, options), options);
  }

  /** The row-major position, within the reduced axes, of the first least element or first NaN; −1 among none. */
  argmin(options?: ReduceOptions<Self>): Self {
    return computed(this, reduce.argExtreme(this[REF].device, "argmin", this[REF].view, options), options);
  }

  /** The row-major position, within the reduced axes, of the first greatest element or first NaN; −1 among none. */
  argmax(options?: ReduceOptions<Self>): Self {
    return computed(this, reduce.argExtreme(this[REF].device, "argmax", this[REF].view, options), options);
  }

  /** How many elements are not 0, as int32. */
  countNonzero(options?: ReduceOptions<Self>): Self {
    return computed(this, reduce.countNonzero(this[REF].device, this[REF].view, options), options);
  }

  /** 1 if no element is 0, and otherwise 0, as int32. */
  all(options?: ReduceOptions<Self>): Self {
    return computed(this, reduce.truth(this[REF].device, "all", this[REF].view, options), options);
  }

  /** 1 if some element is not 0, and otherwise 0, as int32. */
  any(options?: ReduceOptions<Self>): Self {
    return computed(this, reduce.truth(this[REF].device, "any", this[REF].view, options), options);
  }

  /**
   * Whether ‖this − other‖ ≤ tolerance·‖this‖, which is Kaldi's test. The tolerance is 0.01 by default.
   * NaN and infinity fail it. It waits, as `read` does.
   */
  async approxEqual(other: Self, tolerance = 0.01): Promise<boolean> {
    return norms.approxEqual(
      this[REF].device,
      this[REF].view,
      checkTensor(this[REF].device, "approxEqual", other),
      tolerance,
    );
  }

  /** The running sums along `axis`, which only a vector may leave out. Those of int32 are float64. */
  cumsum(options?: CumulativeOptions & OutOptions<Self>): Self {
    return computed(this, scan.cumulative(this[REF].device, "cumsum", this[REF].view, options), options);
  }

  /** The running products along `axis`, which only a vector may leave out. Those of int32 are float64. */
  cumprod(options?: CumulativeOptions & OutOptions<Self>): Self {
    return computed(this, scan.cumulative(this[REF].device, "cumprod", this[REF].view, options), options);
  }

  /** Each element less the one before it along `axis`, by default the last, which becomes one shorter. */
  diff(options?: DiffOptions & OutOptions<Self>): Self {
    return computed(this, scan.diff(this[REF].device, this[REF].view, options), options);
  }

  /** eˣ / Σeˣ along `axis`, by default the last. Large inputs do not overflow. */
  softmax(options?: AxisOptions & OutOptions<Self>): Self {
    return computed(this, softmax(this[REF].device, false, this[REF].view, options), options);
  }

  /** The logarithm of `softmax`, accurate even where that underflows. */
  logSoftmax(options?: AxisOptions & OutOptions<Self>): Self {
    return computed(this, softmax(this[REF].device, true, this[REF].view, options), options);
  }
}
