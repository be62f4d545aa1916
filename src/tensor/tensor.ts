/** The class that users see. Its methods are in parts/. */

import type { View } from "../ops/view.js";
import type { Device } from "./memory/device.js";
import { own, type StorageRef } from "./memory/storage-ref.js";
import { WRAP } from "./parts/core.js";
import type * as generic from "./parts/options.js";
import { RowMethods } from "./parts/rows.js";

/** A tensor, or a number that stands for itself everywhere. */
export type Operand = Tensor | number;

/** The options of every call that computes. */
export interface OutOptions extends generic.OutOptions<Tensor> {}

/** The options of the calls that compute out = alpha·result + beta·out, as BLAS does. */
export interface ScaledOptions extends generic.ScaledOptions<Tensor> {}

/** The options of every reduction. */
export interface ReduceOptions extends generic.ReduceOptions<Tensor> {}

/** The options of `variance` and `std`. */
export interface VarianceOptions extends generic.VarianceOptions<Tensor> {}

/** The options of `bincount`. */
export interface BincountOptions extends generic.BincountOptions<Tensor> {}

/** The options of `norm`. */
export interface NormOptions extends generic.NormOptions<Tensor> {}

/**
 * A strided, mutable view of numbers in an engine's memory. Engines make them: `engine.tensor([[1, 2], [3, 4]])`.
 *
 * Indexes count from 0, ranges exclude their end, and a negative axis counts from the last. A view operation never
 * copies. A method that computes returns a new tensor, or writes into `{ out }` and returns that; if `out` overlaps
 * an input, the result is as if the inputs had been read first. A call that throws has changed nothing.
 */
export class Tensor extends RowMethods<Tensor> {
  get [Symbol.toStringTag](): string {
    return "Tensor";
  }

  /** @internal */
  [WRAP](ref: StorageRef): Tensor {
    return new Tensor(ref);
  }
}

/**
 * What a computation returns: `out` if there was one, and otherwise the owner of the new memory.
 * @internal
 */
export function resultOf(device: Device, view: View, options?: OutOptions): Tensor {
  return options?.out ?? new Tensor(own(device, view));
}
