/**
 * Matrices that are laid out ahead of time for the right-hand side of gemm. Outside the kernels, one is only a
 * format, the shape of the matrix, and flat data.
 */

import type { DType } from "../base/dtype.js";
import { rowMajorStrides, type Shape } from "../base/layout.js";
import { panelWords } from "./int8.js";
import { INT8_PANEL_WIDTH } from "./int8-layout.js";
import type { View } from "./view.js";

/**
 * The columns are cut into panels, and the last is padded with zeros. A panel of floats is two 128-bit vectors wide, and
 * row-major. int8-layout.ts describes one of int8.
 */
const FORMATS = {
  float32: { dtype: "float32", panelWidth: 8 },
  float64: { dtype: "float64", panelWidth: 4 },
  int8: { dtype: "int32", panelWidth: INT8_PANEL_WIDTH },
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
export function losslessFormat(dtype: DType): "float32" | "float64" {
  return dtype === "float64" ? "float64" : "float32";
}

/** The type of the matrix that a format is packed from, and of the products that use it. */
export function productDType(format: PackedFormat): DType {
  return format === "float64" ? "float64" : "float32";
}

/** The type of a format's data. */
export function packedDType(format: PackedFormat): DType {
  return FORMATS[format].dtype;
}

/** The columns that are multiplied together. A narrower matrix costs as much. */
export function panelWidth(format: PackedFormat): number {
  return FORMATS[format].panelWidth;
}

/** The elements of data in a panel of `k` rows. */
export function panelLength(format: PackedFormat, k: number): number {
  return format === "int8" ? panelWords(k) : k * panelWidth(format);
}

export function packedLength(format: PackedFormat, [k, n]: Shape): number {
  return Math.ceil(n / panelWidth(format)) * panelLength(format, k);
}

/** For kernels, and a format of floats: the view in which element (p, i, j) is that of row i and column p·width + j. */
export function panelsOf({ format, shape: [k, n], data }: PackedMatrix): View {
  const panels = [Math.ceil(n / panelWidth(format)), k, panelWidth(format)];
  return { ...data, shape: panels, strides: rowMajorStrides(panels) };
}
