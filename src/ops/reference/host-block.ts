import { ARRAY_TYPES, bytesPerElement, type DType, type TypedArray } from "../../base/dtype.js";
import type { Block, View } from "../view.js";

/** The memory that reference loops work on: a block with an ArrayBuffer of its own. */
export class HostBlock implements Block {
  #buffer: ArrayBuffer;
  #arrays: Partial<Record<DType, TypedArray>> = {};

  constructor(readonly bytes: number) {
    this.#buffer = new ArrayBuffer(bytes);
  }

  elements(dtype: DType): TypedArray {
    this.#arrays[dtype] ??= new ARRAY_TYPES[dtype](this.#buffer, 0, Math.floor(this.bytes / bytesPerElement(dtype)));
    return this.#arrays[dtype];
  }

  /** Lets go of the memory, even if the block itself is still referred to. */
  release(): void {
    this.#buffer = new ArrayBuffer(0);
    this.#arrays = {};
  }
}

/** The array that the offset and strides of `view` count in. */
export function elementsOf({ block, dtype }: Pick<View, "block" | "dtype">): TypedArray {
  return (block as HostBlock).elements(dtype);
}

/** The elements of a contiguous vector, in place. */
export function vectorOf(view: View): TypedArray {
  return elementsOf(view).subarray(view.offset, view.offset + view.shape[0]);
}

/** A copy of a float32 vector with any stride. */
export function floatsOf(view: View): Float32Array {
  const elements = elementsOf(view);
  return new Float32Array(view.shape[0]).map((_, i) => elements[view.offset + i * view.strides[0]]);
}

/** One row of a matrix with unit stride along its rows, in place. */
export function rowOf(matrix: View, row: number): TypedArray {
  const start = matrix.offset + row * matrix.strides[0];
  return elementsOf(matrix).subarray(start, start + matrix.shape[1]);
}
