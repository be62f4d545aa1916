import { formatShape, type Shape } from "../base/layout.js";
import type { Handle } from "./handle.js";
import { Resource } from "./resource.js";

/**
 * A matrix laid out once for the right-hand side of many products: `x.matmul(weights)`. Made by `tensor.pack()`.
 * It is a copy, so later changes to the tensor do not reach it.
 */
export class PackedWeights extends Resource {
  readonly #shape: Shape;

  /** `tensor.pack()` makes one. */
  constructor(handle: never, shape: never);
  /** @internal */
  constructor(handle: Handle, shape: Shape);
  constructor(handle: Handle, shape: Shape) {
    super(handle);
    this.#shape = shape;
  }

  /** The shape of the matrix that was packed. */
  get shape(): Shape {
    return this.#shape.slice();
  }

  /** The dtype and the shape. */
  toString(): string {
    return `PackedWeights ${this.dtype} ${formatShape(this.#shape)}${this.isDisposed ? " (disposed)" : ""}`;
  }
}
