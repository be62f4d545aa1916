import type { DType } from "../base/dtype.js";
import { formatShape, type Shape } from "../base/layout.js";
import { HANDLE, type Handle } from "./handle.js";

/**
 * A matrix laid out once for the right-hand side of many products: `x.matmul(weights)`. Made by `tensor.pack()`.
 * It is a copy, so later changes to the tensor do not reach it.
 */
export class PackedWeights implements Disposable {
  readonly #handle: Handle;
  readonly #shape: Shape;

  /** @internal */
  constructor(handle: Handle, shape: Shape) {
    this.#handle = handle;
    this.#shape = shape;
  }

  /** @internal */
  get [HANDLE](): Handle {
    return this.#handle;
  }

  /** The shape of the matrix that was packed. */
  get shape(): Shape {
    return this.#shape.slice();
  }

  get dtype(): DType {
    return this.#handle.layout.dtype;
  }

  toString(): string {
    return `PackedWeights ${this.dtype} ${formatShape(this.#shape)}${this.#handle.disposed ? " (disposed)" : ""}`;
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  /** Frees the memory. Calling it again does nothing. */
  dispose(): void {
    this.#handle.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
