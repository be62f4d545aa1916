/** The ops whose operands are float32 with unit stride. */

import { sizeOf } from "../../../base/layout.js";
import type { LstmGradientOp, LstmOp, PowerSpectrumOp, UniformOp } from "../../../ops/op.js";
import type { View } from "../../../ops/view.js";
import type { CommandWriter } from "../commands.js";
import { Kernel } from "../protocol.js";

/** Two fields: the address and the row stride. */
function writeRows(view: View | undefined, commands: CommandWriter): void {
  commands.address(view).int(4 * (view?.strides[0] ?? 0));
}

export function encodeLstm(op: LstmOp | LstmGradientOp, commands: CommandWriter): void {
  const [rows, cells] = op.previous.shape;
  const outputDeriv = op.kind === "lstmGradient" ? op.outputDeriv : undefined;
  commands.begin(Kernel.Lstm, cells === 0 ? 0 : rows, 50 * cells);
  for (const view of [op.out, op.gates, op.previous, op.peepholes, op.masks, outputDeriv]) writeRows(view, commands);
  commands.int(cells);
}

export function encodeUniform({ out, state }: UniformOp, commands: CommandWriter): void {
  commands.begin(Kernel.Uniform, sizeOf(out.shape), 4).address(out).address(state);
}

export function encodePowerSpectrum({ out, frames, twiddles }: PowerSpectrumOp, commands: CommandWriter): void {
  const [rows, n] = frames.shape;
  commands.begin(Kernel.PowerSpectrum, rows, n * Math.log2(n));
  writeRows(out, commands);
  writeRows(frames, commands);
  commands.address(twiddles).int(n);
}
