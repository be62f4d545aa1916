import { permute } from "../../base/layout.js";
import type { Backward } from "../backward.js";
import { FLOATS, type RoutineDefinition } from "../definition.js";
import {
  type PackedFormat,
  type PackedMatrix,
  packedDType,
  packedLength,
  panelsOf,
  panelWidth,
  productDType,
} from "../packed.js";
import type { View } from "../view.js";

/** Makes `out` the data of a `PackedMatrix` that holds `source`. */
export interface PackOp {
  readonly kind: "pack";
  readonly out: View;
  readonly source: View;
  readonly format: PackedFormat;
}

export const pack: RoutineDefinition<PackOp> = {
  operands: { out: "write", source: "read" },
  settings: [],
  dtypes: [...FLOATS, packedDType("int8")],

  check({ out, source, format }, check) {
    check.view(source, "source", check.shapeOf(source, "source", 2), productDType(format));
    check.contiguous(out, "out", [packedLength(format, source.shape)], packedDType(format));
  },

  work({ source: { shape }, format }) {
    return { items: Math.ceil(shape[1] / panelWidth(format)), cost: shape[0] * panelWidth(format) };
  },

  derivative({ out, source, format }, back) {
    back.add(source, unpacked(back, { format, shape: source.shape, data: back.of(out) }));
  },
};

/** As [row, panel, column of the panel]. */
export function rowsOfPanels(matrix: PackedMatrix): View {
  return permute(panelsOf(matrix), [1, 0, 2]);
}

/** Contiguous copies of `rowsOfPanels`, without the columns that pad the last panel. */
export function asMatrices(rows: View, { shape }: PackedMatrix): View {
  return { ...rows, shape: [...rows.shape.slice(0, -2), shape[1]], strides: rows.strides.toSpliced(-2, 1) };
}

export function unpacked(back: Backward, matrix: PackedMatrix): View {
  if (matrix.format === "int8") back.refuse("matmul with int8 weights");
  const rows = rowsOfPanels(matrix);
  return asMatrices(back.like(rows, rows), matrix);
}
