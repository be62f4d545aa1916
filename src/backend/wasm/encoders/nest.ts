/** Loops over the tiles of strided views, as assembly/tile.ts reads them. */

import { bytesPerElement } from "../../../base/dtype.js";
import type { View } from "../../../ops/view.js";
import type { Axis } from "../../axes.js";
import type { CommandWriter } from "../commands.js";
import { AxisRole, TILE_OPERANDS } from "../protocol.js";

/** An axis, with strides in bytes, of which each tile takes `block` positions. */
export interface TiledAxis {
  readonly axis: Axis;
  readonly role: AxisRole;
  readonly block: number;
}

/** None for a number or an absent view, which stay where they are. */
export function byteStrides(operand: View | number | undefined): number[] {
  return typeof operand === "object" ? operand.strides.map((stride) => stride * bytesPerElement(operand.dtype)) : [];
}

/** `axes` in their order, of which `rows` and `columns`, if among them, are cut into the sides of tiles. */
export function tileAxes(
  axes: readonly Axis[],
  rows: Axis | undefined,
  height: number,
  columns: Axis | undefined,
  width: number,
): TiledAxis[] {
  return axes.map((axis) => {
    if (axis === rows) return { axis, role: AxisRole.Rows, block: height };
    return axis === columns ? { axis, role: AxisRole.Columns, block: width } : { axis, role: AxisRole.Outer, block: 1 };
  });
}

export function countTiles(nest: readonly TiledAxis[]): number {
  return nest.reduce((count, { axis, block }) => count * Math.ceil(axis.length / block), 1);
}

export function writeNest(nest: readonly TiledAxis[], commands: CommandWriter): void {
  commands.int(nest.length);
  for (const { axis, role, block } of nest) {
    commands.int(role).int(axis.length).int(block);
    for (let operand = 0; operand < TILE_OPERANDS; operand++) commands.int(axis.strides[operand] ?? 0);
  }
}
