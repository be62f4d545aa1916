/**
 * Matrices that are laid out ahead of time for the right-hand side of gemm. Outside the kernels, one is only a
 * format, the shape of the matrix, and flat data.
 */

import type { DType } from "../base/dtype.js";
import { rowMajorStrides, type Shape, sizeOf } from "../base/layout.js";
import type { View } from "./view.js";

/** The columns are cut into panels. Each is two 128-bit vectors wide, and row-major. The last is padded with zeros. */
const FORMATS = {
  float32: { dtype: "float32", panelWidth: 8 },
  float64: { dtype: "float64", panelWidth: 4 },
} as const;

export type PackedFormat = keyof typeof FORMATS;

export interface PackedMatrix {
  readonly format: PackedFormat;
  /** k×n */
  readonly shape: Shape;
  /** A contiguous vector of `packedLength` elements. */
  readonly data: View;
}

export function isPacked(matrix: View | PackedMatrix): matrix is PackedMatrix {
  return "format" in matrix;
}

/** The format that keeps every bit of a matrix of floats. */
export function losslessFormat(dtype: DType): PackedFormat {
  return dtype === "float64" ? "float64" : "float32";
}

/** The type of a format's data. */
export function packedDType(format: PackedFormat): DType {
  return FORMATS[format].dtype;
}

/** The columns that are multiplied together. A narrower matrix costs as much. */
export function panelWidth(format: PackedFormat): number {
  return FORMATS[format].panelWidth;
}

function panelShape(format: PackedFormat, [k, n]: Shape): Shape {
  return [Math.ceil(n / panelWidth(format)), k, panelWidth(format)];
}

export function packedLength(format: PackedFormat, shape: Shape): number {
  return sizeOf(panelShape(format, shape));
}

/** For kernels: the view in which element (p, i, j) is that of row i and column p·width + j. */
export function panelsOf({ format, shape, data }: PackedMatrix): View {
  const panels = panelShape(format, shape);
  return { ...data, shape: panels, strides: rowMajorStrides(panels) };
}
