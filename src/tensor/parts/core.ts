/**
 * `Tensor` is a chain of classes, one for each job, from this one to tensor.ts. Each documents its methods, which
 * methods/ implements on plain views. `Self` is always `Tensor`, which they cannot name without importing in a circle.
 * They have no fields or `#private` methods, which would slow the making of every tensor.
 */

import { isContiguous, type Shape, sizeOf } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { Resource } from "../memory/resource.js";
import { own, REF, type StorageRef } from "../memory/storage-ref.js";
import type { OutOptions } from "./options.js";

/** @internal */
export const WRAP = Symbol("wrap");

/** A tensor's layout. */
export abstract class TensorCore<Self> extends Resource {
  /** The length of each axis. */
  get shape(): Shape {
    return this[REF].layout.shape.slice();
  }

  /** The step in storage along each axis, in elements: 0 where the axis repeats, and negative where it runs back. */
  get strides(): readonly number[] {
    return this[REF].layout.strides.map((stride) => stride + 0);
  }

  /** The number of axes. */
  get rank(): number {
    return this[REF].layout.shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return sizeOf(this[REF].layout.shape);
  }

  /** Whether the elements lie side by side in storage, in logical order. */
  get isContiguous(): boolean {
    return isContiguous(this[REF].layout);
  }

  /** @internal */
  abstract [WRAP](ref: StorageRef): Self;
}

/**
 * Another view of the storage of `tensor`.
 * @internal
 */
export function derived<Self>(tensor: TensorCore<Self>, view: View): Self {
  return tensor[WRAP](tensor[REF].derive(view));
}

/**
 * What a method of `tensor` that computes returns: `out` if there was one, and otherwise the owner of the new memory.
 * @internal
 */
export function computed<Self>(tensor: TensorCore<Self>, view: View, options?: OutOptions<Self>): Self {
  return options?.out ?? tensor[WRAP](own(tensor[REF].device, view));
}
