/** Loops over the tiles of strided views, as assembly/kernels/common/tile.ts reads them. */

import { bytesPerElement } from "../../../base/dtype.js";
import type { Axis } from "../../../ops/axes.js";
import type { View } from "../../../ops/view.js";
import { AxisRole } from "../protocol.js";
import type { Nest } from "../structs.generated.js";

/** A number has no strides, since it is the same everywhere. */
export function byteStrides(operand: View | number): number[] {
  if (typeof operand === "number") return [];
  const size = bytesPerElement(operand.dtype);
  return operand.strides.map((stride) => stride * size);
}

/** A loop for each of `axes`. The axis `rows` advances `height` positions at a time, `columns` by `width`, and others by 1. */
export function tileAxes(
  axes: readonly Axis[],
  rows: Axis | undefined,
  height: number,
  columns: Axis | undefined,
  width: number,
): Nest {
  return {
    axes: axes.map((axis) => ({
      role: axis === rows ? AxisRole.Rows : axis === columns ? AxisRole.Columns : AxisRole.Outer,
      length: axis.length,
      block: axis === rows ? height : axis === columns ? width : 1,
      strides: axis.strides,
    })),
  };
}

export function countTiles({ axes }: Nest): number {
  return axes.reduce((count, { length, block }) => count * Math.ceil(length / block), 1);
}
