import type { DType } from "../base/dtype.js";
import { UnsupportedError } from "../base/errors.js";
import { formatShape, type Shape } from "../base/layout.js";
import { type PackedMatrix, productDType } from "../ops/packed.js";
import { Resource } from "./memory/resource.js";
import type { StorageRef } from "./memory/storage-ref.js";

/**
 * A matrix laid out once for the right-hand side of many products: `x.matmul(weights)`. Made by `tensor.pack()`.
 * It is a copy, so later changes to the tensor do not reach it.
 */
export class PackedWeights extends Resource {
  /** @internal */
  readonly layout: Omit<PackedMatrix, "data">;

  /** `tensor.pack()` makes one. */
  constructor(ref: never, layout: never);
  /** @internal */
  constructor(ref: StorageRef, layout: Omit<PackedMatrix, "data">);
  constructor(ref: StorageRef, layout: Omit<PackedMatrix, "data">) {
    super(ref);
    this.layout = layout;
  }

  /** The shape of the matrix that was packed. */
  get shape(): Shape {
    return this.layout.shape.slice();
  }

  /** The type of the products that it takes part in: float32, if it is held as int8. */
  override get dtype(): DType {
    return productDType(this.layout.format);
  }

  /** Throws, since packed weights cannot be read back. */
  toJSON(): never {
    throw new UnsupportedError("Packed weights cannot be written as JSON. Write the tensor that they were packed from");
  }

  /** How it is held, and the shape. */
  toString(): string {
    return `PackedWeights ${this.layout.format} ${formatShape(this.layout.shape)}${this.isDisposed ? " (disposed)" : ""}`;
  }
}
