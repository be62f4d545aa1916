/** The options of the public calls. Those that name a tensor, as `out` does, are declared beside `Tensor`. */

import type { DType, FloatType } from "../../base/dtype.js";
import type { Shape } from "../../base/layout.js";
import type { Precision } from "../../ops/precision.js";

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

/** The options of every call that draws random numbers. */
export interface SeedOptions {
  /** An integer. One seed gives the same values on every backend. Without it, each call differs. */
  readonly seed?: number;
}

/** What the calls that make random floats have in common. */
export interface RandomOptions extends SeedOptions {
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

/** The options of `engine.integers`. */
export interface IntegersOptions extends SeedOptions {
  /** Included; 0 by default. */
  readonly low?: number;
  /** Excluded. */
  readonly high: number;
}

/** The options of the calls that work along one axis. */
export interface AxisOptions {
  /** A negative one counts from the last. Each call has its own default. */
  readonly axis?: number;
}

/** The options of `cumsum` and `cumprod`. */
export interface CumulativeOptions extends AxisOptions {
  /** Whether the result starts with the 0 or 1 of no elements, and so is one longer. By default it does not. */
  readonly includeInitial?: boolean;
}

/** The options of `diff`. */
export interface DiffOptions extends AxisOptions {
  /** How many times differences are taken; once by default. */
  readonly n?: number;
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

/** The options of `sort` and `argsort`. */
export interface SortOptions extends AxisOptions {
  /** Whether the greatest comes first. Equal values keep their order either way. */
  readonly descending?: boolean;
}

/** The options of `searchSorted`. */
export interface SearchSortedOptions {
  /** Whether a value goes before those that equal it, as by default, or after them. */
  readonly side?: "left" | "right";
}

/** The options of `put`, `putAlongAxis` and `scatter`. */
export interface PutOptions extends AxisOptions {
  /** Whether to add the values to what is there. By default they replace it. */
  readonly accumulate?: boolean;
}

/** The options of `flip` and `roll`. */
export interface AxesOptions {
  /** One axis, or several. */
  readonly axis?: number | readonly number[];
}

/** The options of the calls that name a diagonal. */
export interface OffsetOptions {
  /** How many places the diagonal is above the main one; 0 by default. */
  readonly offset?: number;
}

/** How much to add: one width for all sides, `[before, after]` for all axes, or such a pair for each axis. */
export type PadWidths = number | readonly number[] | readonly (readonly number[])[];

/** The options of `pad`. */
export interface PadOptions {
  /** What follows 1 2 3: by default the "constant"; for "edge" 3 3, "reflect" 2 1, "symmetric" 3 2, and "wrap" 1 2. */
  readonly mode?: "constant" | "edge" | "reflect" | "symmetric" | "wrap";
  /** The constant; 0 by default. */
  readonly value?: number;
}

/** The options of `engine.meshgrid`. */
export interface MeshgridOptions {
  /** With "ij", vector i runs along axis i. With "xy", the default, the first two are exchanged, as for an image. */
  readonly indexing?: "xy" | "ij";
}

/** The options of `engine.tensordot`. */
export interface TensordotOptions {
  /** The axes to sum over: a list for each side; or how many of the left's last and the right's first, 2 by default. */
  readonly axes?: number | readonly [left: readonly number[], right: readonly number[]];
}

/** The options of `engine.linspace`. */
export interface LinspaceOptions extends DTypeOptions {
  /** Whether the last value is the end, as by default, or one step before it. */
  readonly endpoint?: boolean;
}

/** The options of `pack`. */
export interface PackOptions {
  /** By default the matrix keeps every bit. "int8" rounds each column to 8 bits, and in each product each row to 7. */
  readonly precision?: Precision;
}
