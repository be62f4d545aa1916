/** The index tables that ops take, made from a component's `RowLinks`. All work is linear in the entries. */

import { invertScatter, type RowGather } from "../../../ops/builder.js";
import type { ComponentRows, RowLinks } from "./component.js";

/** For a component with `visitInputs`, which always has links. */
export function linksOf(rows: ComponentRows): RowLinks {
  return rows.links as RowLinks;
}

/** For each slot, the input row that each output row has there, or −1. */
export function rowsBySlot({ starts, rows, slots }: RowLinks, slotCount: number): Int32Array[] {
  const count = starts.length - 1;
  const bySlot = Array.from({ length: slotCount }, () => new Int32Array(count).fill(-1));
  for (let row = 0; row < count; row++) {
    for (let entry = starts[row]; entry < starts[row + 1]; entry++) bySlot[slots[entry]][row] = rows[entry];
  }
  return bySlot;
}

/** Gives each output row the sum of its input rows. */
export function gatherFromInputs({ starts, rows }: RowLinks): RowGather {
  const entries = new Int32Array(2 * rows.length);
  for (let entry = 0; entry < rows.length; entry++) entries[2 * entry + 1] = rows[entry];
  return { starts, entries };
}

/** Gives each input row the sum of the output rows that use it. */
export function gatherFromOutputs({ starts, rows }: RowLinks, inputRows: number): RowGather {
  const owners = new Int32Array(rows.length);
  for (let row = 0; row + 1 < starts.length; row++) owners.fill(row, starts[row], starts[row + 1]);
  return invertScatter(rows, inputRows, owners);
}
