import { bytesPerElement, type DType } from "../base/dtype.js";
import { type Layout, rowMajorStrides, type Shape, sameLayout, sizeOf } from "../base/layout.js";

/**
 * A run of bytes, known by its identity. A backend's blocks are real memory. While a program is being
 * built, other blocks stand for memory that it will be given later.
 */
export interface Block {
  readonly bytes: number;
}

/** What every op works on: strided elements of one type, inside one block. */
export interface View extends Layout {
  readonly block: Block;
  readonly dtype: DType;
}

export function bytesFor(shape: Shape, dtype: DType): number {
  return sizeOf(shape) * bytesPerElement(dtype);
}

/** A row-major view from the start of `block`. */
export function denseView(block: Block, shape: Shape, dtype: DType = "float32"): View {
  return { block, dtype, offset: 0, shape, strides: rowMajorStrides(shape) };
}

export function sameView(a: View, b: View): boolean {
  return a.block === b.block && a.dtype === b.dtype && sameLayout(a, b);
}
