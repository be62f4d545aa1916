import { sameNumbers, transpose } from "../../../base/layout.js";
import { type GemmOp, type PackOp, panelWidth } from "../../../ops/op.js";
import { CHAIN } from "../../../ops/summation.js";
import type { View } from "../../../ops/view.js";
import type { CommandWriter } from "../commands.js";
import { Kernel, MAX_SEVENS, PLAIN_CHAINS } from "../protocol.js";

/** A multiply-add in a micro-kernel, in the units of `CommandWriter.begin`. */
const MADD_COST = 0.25;

/** With fewer rows than this, the time goes in reading b. */
const MEMORY_BOUND_ROWS = 4;

/** With a smaller k or n, Winograd's shortcuts cost more in additions than they save. */
const SMALLEST_WINOGRAD_SIDE = 32;

export function encodePack({ out, source }: PackOp, commands: CommandWriter): void {
  const [panels, k, width] = out.shape;
  commands.begin(out.dtype === "float64" ? Kernel.Pack64 : Kernel.Pack32, panels, k * width);
  commands.address(out).matrix(source).int(k).int(source.shape[1]);
}

/** The fields are those of assembly/gemm/parameters.ts. */
export function encodeGemm(given: GemmOp, commands: CommandWriter): void {
  if (given.out.shape[0] === 0 || given.out.shape[1] === 0) return;
  const op = isBetterTransposed(given) ? transposed(given) : given;
  const { out, a, b, packed } = op;
  const m = out.shape[0];
  const n = out.shape[1];
  let k = 0;
  let taps = 0;
  let chains = 0;
  for (let i = 0; i < a.length; i++) {
    k += a[i].shape[1];
    chains += Math.ceil(a[i].shape[1] / CHAIN);
    if (a[i].shape[1] > 0) taps++;
  }

  const lag = commands.strict || chains > 2 * PLAIN_CHAINS ? 0 : lagOfTaps(op);
  const kernel = out.dtype === "float64" ? Kernel.Gemm64 : chooseKernel(m, lag);
  const pairs = kernel === Kernel.PairedGemm ? countPairs(m, lag) : 0;
  const inSevens = kernel === Kernel.SevensGemm;

  // Threads share the longer side. Each range of rows packs b anew, so those have to be longer to pay.
  const itemRows = m > (packed ? n : 4 * n) && !inSevens ? (packed ? 8 : 32) : 0;
  // The micro-kernels for leftover rows take four panels at a time. Pairs and sevens have none.
  const itemColumns = itemRows > 0 ? 0 : (pairs > 0 || inSevens ? 1 : 4) * panelWidth(out.dtype);
  const items = Math.ceil(itemRows > 0 ? (pairs || m) / itemRows : n / itemColumns);
  const cost = Math.max(m, MEMORY_BOUND_ROWS) * n * (MADD_COST * k + 1);
  commands.begin(kernel, items, cost / items);
  const { residualScale = 1 } = op;
  if (out.dtype === "float64") commands.f64(op.alpha).f64(op.beta).f64(residualScale);
  else commands.f32(op.alpha).f32(op.beta).f32(residualScale);
  commands.int(m).int(n).int(itemRows).int(itemColumns).int(lag).int(pairs);
  writeMatrix(out, commands);
  writeMatrix(op.residual, commands);
  commands.address(op.bias).address(op.scale).address(op.offset);
  commands.int(op.relu ? 1 : 0).int(packed ? 1 : 0);
  commands.int(chains).int(taps);
  for (let i = 0; i < a.length; i++) {
    if (a[i].shape[1] === 0) continue;
    commands.int(a[i].shape[1]);
    writeMatrix(a[i], commands);
    if (packed) commands.matrix(b[i], b[i].strides[1], b[i].strides[0]);
    else writeMatrix(b[i], commands);
  }
}

/** How many rows the second of two taps lies after the first, if Winograd's shortcuts can use that. Else 0. */
function lagOfTaps({ out, a, b, packed }: GemmOp): number {
  if (!packed || a.length !== 2 || out.dtype !== "float32") return 0;
  const [first, second] = a;
  const k = first.shape[1];
  const lag = (second.offset - first.offset) / first.strides[0];
  const isShifted =
    first.block === second.block &&
    second.shape[1] === k &&
    sameNumbers(first.strides, second.strides) &&
    Number.isInteger(lag) &&
    lag > 0;
  const fits = first.strides[1] === 1 && k % 4 === 0 && b[0].strides[0] === b[1].strides[0];
  return isShifted && fits && Math.min(k, out.shape[1]) >= SMALLEST_WINOGRAD_SIDE ? lag : 0;
}

function chooseKernel(rows: number, lag: number): Kernel {
  if (lag === 0) return Kernel.Gemm32;
  if (rows % (7 * lag) === 0 && rows <= 7 * MAX_SEVENS) return Kernel.SevensGemm;
  // Pairs are computed four at a time, in three products.
  return 3 * 4 * Math.ceil(countPairs(rows, lag) / 4) < 2 * rows ? Kernel.PairedGemm : Kernel.Gemm32;
}

/** Rows alternate between `lag` upper ones and their `lag` partners. An upper row with no partner counts as a pair. */
function countPairs(rows: number, lag: number): number {
  return Math.floor(rows / (2 * lag)) * lag + Math.min(lag, rows % (2 * lag));
}

/** A single column counts as contiguous, whatever its stride says. */
function writeMatrix(view: View | undefined, commands: CommandWriter): void {
  commands.matrix(view, undefined, view?.shape[1] === 1 ? 1 : undefined);
}

/** Vectors run along the rows of `out`, so a matrix times a vector is computed as a vector times a matrix. */
function isBetterTransposed({ out, packed, bias, scale, offset }: GemmOp): boolean {
  return out.shape[1] <= 2 && out.shape[0] >= 16 && !packed && !bias && !scale && !offset;
}

function transposed(op: GemmOp): GemmOp {
  const { out, a, b, residual } = op;
  return {
    ...op,
    out: transpose(out),
    a: b.map(transpose),
    b: a.map(transpose),
    residual: residual && transpose(residual),
  };
}
