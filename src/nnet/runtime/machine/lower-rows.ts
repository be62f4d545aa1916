/** Lowers the row commands. All become strided copies where the rows allow, and otherwise gathers ordered by destination. */

import { narrow, unsqueeze } from "../../../base/layout.js";
import { evenlySpacedRows, invertScatter, type ProgramBuilder, type RowGather } from "../../../ops/builder.js";
import type { View } from "../../../ops/view.js";
import type { RowLocations, RowRanges } from "../../compiler/computation/computation.js";

export interface Transfer {
  readonly alpha: number;
  /** Whether to add to the target, and not overwrite it. */
  readonly adds: boolean;
}

export function transferBlock(ops: ProgramBuilder, target: View, source: View, { alpha, adds }: Transfer): void {
  if (adds) ops.accumulate(target, source, alpha);
  else if (alpha === 1) ops.map("copy", target, source);
  else ops.map("mul", target, source, alpha);
}

/** Row i of `target` takes row rows[i] of sources[which[i]]; without `which`, of the only source. */
export function gatherRows(
  ops: ProgramBuilder,
  target: View,
  sources: readonly View[],
  { which, rows }: { which?: Int32Array; rows: Int32Array },
  transfer: Transfer,
): void {
  const { alpha, adds } = transfer;
  const block = sources.length === 1 ? evenlySpacedRows(sources[0], rows) : undefined;
  if (block) transferBlock(ops, target, block, transfer);
  else if (sources.length === 1 && alpha === 1 && !adds) ops.copyRows(target, sources[0], rows);
  else {
    const gather = gatherOf(rows.length, (i, add) => rows[i] >= 0 && add(which?.[i] ?? 0, rows[i]));
    ops.addRowsMulti(target, sources, gather, { alpha, beta: adds ? 1 : 0 });
  }
}

export function addRowRanges(ops: ProgramBuilder, target: View, source: View, ranges: RowRanges, alpha: number): void {
  const gather = gatherOf(ranges.starts.length, (i, add) => {
    for (let row = ranges.starts[i]; row < ranges.ends[i]; row++) add(0, row);
  });
  ops.addRowsMulti(target, [source], gather, { alpha, beta: 1 });
}

/** Row i of `source` goes to row rows[i] of targets[which[i]]. */
export function scatterRows(
  ops: ProgramBuilder,
  targets: readonly View[],
  source: View,
  { which, rows }: RowLocations,
  transfer: Transfer,
): void {
  const originsByTarget = targets.map((): number[] => []);
  for (const [origin, target] of which.entries()) if (target >= 0) originsByTarget[target].push(origin);
  originsByTarget.forEach((list, target) => {
    const origins = Int32Array.from(list);
    const destinations = origins.map((origin) => rows[origin]);
    if (origins.length > 0) scatterInto(ops, targets[target], destinations, source, origins, transfer);
  });
}

function scatterInto(
  ops: ProgramBuilder,
  target: View,
  destinations: Int32Array,
  source: View,
  origins: Int32Array,
  transfer: Transfer,
): void {
  const to = evenlySpacedRows(target, destinations);
  const from = evenlySpacedRows(source, origins);
  if (to && from && to.strides[0] !== 0) {
    transferBlock(ops, to, from, transfer);
    return;
  }
  // Only the rows in reach, or each frame of a recurrence would walk the whole utterance.
  const first = destinations.reduce((least, row) => Math.min(least, row));
  const count = destinations.reduce((most, row) => Math.max(most, row)) + 1 - first;
  const out = narrow(target, 0, first, count);
  const gather = invertScatter(
    destinations.map((row) => row - first),
    count,
    origins,
  );
  const { alpha, adds } = transfer;
  if (adds) ops.addRowsMulti(out, [source], gather, { alpha, beta: 1 });
  else {
    const named = Float32Array.from({ length: count }, (_, row) => gather.starts[row + 1] - gather.starts[row]);
    const gathered = ops.addRowsMulti(ops.scratch(out.shape), [source], gather, { alpha });
    ops.map("where", out, unsqueeze(ops.constant(named), 1), gathered, out);
  }
}

function gatherOf(rows: number, list: (row: number, add: (source: number, row: number) => void) => void): RowGather {
  const starts = new Int32Array(rows + 1);
  const entries: number[] = [];
  const add = (source: number, row: number) => void entries.push(source, row);
  for (let row = 0; row < rows; row++) {
    list(row, add);
    starts[row + 1] = entries.length / 2;
  }
  return { starts, entries: Int32Array.from(entries) };
}
