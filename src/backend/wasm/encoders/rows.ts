import type { DType } from "../../../base/dtype.js";
import { sizeOf } from "../../../base/layout.js";
import type { AddRowsMultiOp, CopyRowsOp, SoftmaxOp } from "../../../ops/op.js";
import type { View } from "../../../ops/view.js";
import type { CommandWriter } from "../commands.js";
import { Kernel } from "../protocol.js";

const ADD_ROWS_KERNELS: Record<DType, Kernel> = {
  float32: Kernel.AddRows32,
  float64: Kernel.AddRows64,
  int32: Kernel.AddRowsInteger,
};

export function encodeSoftmax({ out, input, log }: SoftmaxOp, commands: CommandWriter): void {
  const [rows, cols] = out.shape;
  if (cols === 0) return;
  commands.begin(out.dtype === "float64" ? Kernel.Softmax64 : Kernel.Softmax32, rows, 8 * cols + 100);
  commands.matrix(out).matrix(input).int(cols).int(Number(log));
}

/** Starts a gather whose items, rows or fours of columns, follow the output's order. `cost` is for one element. */
function beginGather(kernel: Kernel, out: View, cost: number, commands: CommandWriter): CommandWriter {
  const [rows, cols] = out.shape;
  const byColumns = rows > 1 && (cols === 1 || Math.abs(out.strides[0]) < Math.abs(out.strides[1]));
  if (sizeOf(out.shape) === 0) commands.begin(kernel, 0, 1);
  else if (byColumns) commands.begin(kernel, Math.ceil(cols / 4), 16 * cost * rows);
  else commands.begin(kernel, rows, cost * (cols + 16));
  return commands.matrix(out).int(rows).int(cols).int(Number(byColumns));
}

export function encodeCopyRows({ out, source, indexes }: CopyRowsOp, commands: CommandWriter): void {
  beginGather(out.dtype === "float64" ? Kernel.CopyRows64 : Kernel.CopyRows32, out, 1, commands).address(indexes);
  writeSource(source, commands);
}

export function encodeAddRowsMulti(op: AddRowsMultiOp, commands: CommandWriter): void {
  const { out, sources, starts, entries } = op;
  const count = entries.shape[0];
  const factor = (value: number) => (out.dtype === "int32" ? value | 0 : value);
  beginGather(ADD_ROWS_KERNELS[out.dtype], out, 1 + count / out.shape[0], commands);
  commands.f64(factor(op.alpha)).f64(factor(op.beta)).address(starts).address(entries).int(count).int(sources.length);
  for (const source of sources) writeSource(source, commands);
}

/** Indexes are compared as unsigned, so a view that repeats one row endlessly must not let the negative ones in. */
function writeSource(source: View, commands: CommandWriter): void {
  commands.matrix(source).int(Math.min(source.shape[0], 2 ** 31));
}
