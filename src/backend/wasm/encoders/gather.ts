import type { AddRowsMultiOp, CopyRowsOp } from "../../../ops/defs/gather.js";
import type { View } from "../../../ops/view.js";
import type { LaunchWriter } from "../launches.js";
import { Kernel, writeAddRowsMulti, writeCopyRows } from "../structs.generated.js";

/** Begins a gather's launch. Returns whether its items are columns, as for a column-major `out`. `cost` is for one element. */
function beginGather(kernel: number, out: View, cost: number, launches: LaunchWriter): boolean {
  const [rows, cols] = out.shape;
  const byColumns = rows > 1 && (cols === 1 || Math.abs(out.strides[0]) < Math.abs(out.strides[1]));
  if (byColumns) launches.begin(kernel, Math.ceil(cols / 4), 16 * cost * rows);
  else launches.begin(kernel, rows, cost * (cols + 16));
  return byColumns;
}

export function encodeCopyRows({ out, source, indexes }: CopyRowsOp, launches: LaunchWriter): void {
  const byColumns = beginGather(Kernel.copyRows[out.dtype === "int32" ? "float32" : out.dtype], out, 1, launches);
  writeCopyRows(launches, { out, byColumns, source, indexes });
}

export function encodeAddRowsMulti(op: AddRowsMultiOp, launches: LaunchWriter): void {
  const { out, sources, starts, entries } = op;
  const [alpha, beta] = out.dtype === "int32" ? [op.alpha | 0, op.beta | 0] : [op.alpha, op.beta];
  const byColumns = beginGather(Kernel.addRowsMulti[out.dtype], out, 1 + entries.shape[0] / out.shape[0], launches);
  writeAddRowsMulti(launches, { out, byColumns, sources, starts, entries, alpha, beta });
}
