/** The options of the public calls. Those that name a tensor, as `out` does, are declared beside `Tensor`. */

import type { DType, FloatType } from "../../base/dtype.js";
import type { Shape } from "../../base/layout.js";

/** The options of the calls that make a tensor of a given size. */
export interface DTypeOptions {
  /** "float32" by default, or "float64" where `full` or `arange` makes integers that float32 would round. */
  readonly dtype?: DType;
}

/** The options of `engine.tensor`. */
export interface TensorOptions {
  /** The shape to give the values, taken in row-major order. By default, the one they come in. */
  readonly shape?: Shape;
  /**
   * By default that of a tensor, `Float64Array` or `Int32Array`; "float64" for a `Uint32Array`, for a 64-bit integer
   * array, and for integers that float32 would round; and "float32" for all else.
   */
  readonly dtype?: DType;
}

/** The options of the calls that copy a tensor out to JavaScript. */
export interface ConvertOptions<Type extends DType = DType> {
  /** The dtype of the copy, to which the elements are converted as by `cast`. Naming it also settles the static type. */
  readonly dtype?: Type;
}

/** The options of `toArray`. */
export interface RankOptions<Rank extends number = number> {
  /** The number of axes that the tensor must have. Naming it settles the static type: 2 gives `number[][]`. */
  readonly rank?: Rank;
}

/** What the calls that make random tensors have in common. */
export interface RandomOptions {
  /** An integer. One seed gives the same values on every backend. Without it, each call differs. */
  readonly seed?: number;
  /** "float32" by default. */
  readonly dtype?: FloatType;
}

/** The options of `engine.uniform`. */
export interface UniformOptions extends RandomOptions {
  /** Included; 0 by default. */
  readonly low?: number;
  /** Excluded; 1 by default. */
  readonly high?: number;
}

/** The options of `engine.normal`. */
export interface NormalOptions extends RandomOptions {
  /** 0 by default. */
  readonly mean?: number;
  /** The standard deviation; 1 by default. */
  readonly std?: number;
}

/** The options of the calls that work along one axis. */
export interface AxisOptions {
  /** A negative one counts from the last. Each call has its own default. */
  readonly axis?: number;
}

/** The options of the calls that scale what they add or compute. */
export interface AlphaOptions {
  /** The factor on what is added or computed; 1 by default. */
  readonly alpha?: number;
}

/** The options of `resize`. */
export interface ResizeOptions {
  /**
   * What the tensor holds afterwards. "keep", the default, is Torch's rule: the old elements in row-major order,
   * as far as they fit, and then zeros. "zeros" and "undefined" discard them, as Kaldi does.
   */
  readonly contents?: "keep" | "zeros" | "undefined";
}

/** The options of `topk`. */
export interface TopkOptions extends AxisOptions {
  /** Whether to take the largest values, as by default, or the smallest. */
  readonly largest?: boolean;
}
