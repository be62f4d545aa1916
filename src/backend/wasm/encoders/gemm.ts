import { bytesPerElement } from "../../../base/dtype.js";
import { sameNumbers, transpose } from "../../../base/layout.js";
import type { GemmOp } from "../../../ops/defs/gemm.js";
import { BLOCK_DEPTH } from "../../../ops/int8-layout.js";
import { isPacked, losslessFormat, type PackedMatrix, panelLength, panelWidth } from "../../../ops/packed.js";
import { CHAIN } from "../../../ops/summation.js";
import type { View } from "../../../ops/view.js";
import type { LaunchWriter } from "../launches.js";
import { MAX_SEVENS, PLAIN_CHAINS } from "../protocol.js";
import { Kernel, type Tap, writeGemm } from "../structs.generated.js";

/** A multiply-add in a micro-kernel, in the units of `LaunchWriter.begin`. */
const MADD_COST = 0.25;

/** With fewer rows than this, the time goes in reading b. */
const MEMORY_BOUND_ROWS = 4;

/** With a smaller k or n, Winograd's shortcuts cost more in additions than they save. */
const SMALLEST_WINOGRAD_SIDE = 32;

/** Setting up a blocked product takes as long as this many multiply-adds of vectors do in plain loops. */
const SMALL_PRODUCT = 256;

/** With no longer a k, and one row or one vector of columns, the micro-kernels are mostly idle. */
const THIN_DEPTH = 8;

export function encodeGemm(given: GemmOp, launches: LaunchWriter): void {
  const op = isBetterTransposed(given) ? transposed(given) : given;
  const { out, a, b, residual } = op;
  const rank = out.shape.length;
  const m = out.shape[rank - 2];
  const n = out.shape[rank - 1];
  const packed = isPacked(b[0]);
  const int8 = isPacked(b[0]) && b[0].format === "int8";
  const format = losslessFormat(out.dtype);
  const taps: Tap[] = [];
  let k = 0;
  let chains = 0;
  for (let i = 0; i < a.length; i++) {
    const depth = a[i].shape[rank - 1];
    if (depth === 0) continue;
    const right = stridedByPanel(b[i]);
    taps.push({ a: a[i], b: right, aBatchStride: batchStride(a[i]), bBatchStride: batchStride(right) });
    k += depth;
    chains += Math.ceil(depth / (int8 ? BLOCK_DEPTH : CHAIN));
  }

  const lag = packed && !int8 && !launches.strict && chains <= 2 * PLAIN_CHAINS ? lagOfTaps(op) : 0;
  const kernel = chooseShortcut(m, lag) ?? Kernel.gemm[format];
  const pairs = kernel === Kernel.pairedGemm ? countPairs(m, lag) : 0;
  const inSevens = kernel === Kernel.sevensGemm;

  // Threads share the longer side. Each range of rows packs b anew, so rows are shared only if there are many more.
  const itemRows = m > (packed ? n : 4 * n) && !inSevens ? (packed ? 8 : 32) : 0;
  // The micro-kernels for leftover rows take four panels at a time. Pairs and sevens have none.
  const itemColumns = itemRows > 0 ? 0 : (pairs > 0 || inSevens ? 1 : 4) * panelWidth(format);
  const itemsPerProduct = Math.ceil(itemRows > 0 ? (pairs || m) / itemRows : n / itemColumns);
  const cost = Math.max(m, MEMORY_BOUND_ROWS) * n * (MADD_COST * k + 1);
  launches.begin(kernel, (rank === 3 ? out.shape[0] : 1) * itemsPerProduct, cost / itemsPerProduct);
  writeGemm(launches, {
    out,
    residual,
    outBatchStride: batchStride(out),
    residualBatchStride: batchStride(residual),
    alpha: op.alpha,
    beta: op.beta,
    residualScale: op.residualScale ?? 1,
    bias: op.bias,
    scale: op.scale,
    offset: op.offset,
    relu: op.relu,
    packed,
    int8,
    small: taps.length === 1 && isSmall(op, m, k, n),
    taps,
    chains,
    itemRows,
    itemColumns,
    itemsPerProduct,
    lag,
    pairs,
  });
}

function isSmall({ out, b, bias, relu, scale, offset, residual }: GemmOp, m: number, k: number, n: number): boolean {
  const vectors = Math.ceil((n * bytesPerElement(out.dtype)) / 16);
  const isThin = k <= THIN_DEPTH && (n <= 4 || (m === 1 && !isPacked(b[0]) && b[0].strides.at(-1) !== 1));
  if (!isThin && m * k * vectors > SMALL_PRODUCT) return false;
  const isPlain = !(isPacked(b[0]) || bias || relu || scale || offset || residual);
  return isPlain && k <= CHAIN && (n === 1 || out.strides.at(-1) === 1);
}

function batchStride(view: View | undefined): number {
  return view?.shape.length === 3 ? view.strides[0] * bytesPerElement(view.dtype) : 0;
}

/** A packed matrix goes to the kernels as a view whose column stride leads to the next panel. */
function stridedByPanel(matrix: View | PackedMatrix): View {
  if (!isPacked(matrix)) return matrix;
  const { format, shape, data } = matrix;
  const strides = [panelWidth(format), panelLength(format, shape[0])];
  return { block: data.block, dtype: data.dtype, offset: data.offset, shape, strides };
}

/** How many rows the second of two taps lies after the first, if Winograd's shortcuts can use that. Else 0. */
function lagOfTaps({ out, a }: GemmOp): number {
  if (out.shape.length !== 2 || a.length !== 2 || out.dtype !== "float32") return 0;
  const [first, second] = a;
  const k = first.shape[1];
  const lag = (second.offset - first.offset) / first.strides[0];
  const isShifted =
    first.block === second.block &&
    second.shape[1] === k &&
    sameNumbers(first.strides, second.strides) &&
    Number.isInteger(lag) &&
    lag > 0;
  const fits = first.strides[1] === 1 && k % 4 === 0;
  return isShifted && fits && Math.min(k, out.shape[1]) >= SMALLEST_WINOGRAD_SIDE ? lag : 0;
}

function chooseShortcut(rows: number, lag: number): number | undefined {
  if (lag === 0) return undefined;
  if (rows % (7 * lag) === 0 && rows <= 7 * MAX_SEVENS) return Kernel.sevensGemm;
  // Pairs are computed four at a time, in three products.
  return 3 * 4 * Math.ceil(countPairs(rows, lag) / 4) < 2 * rows ? Kernel.pairedGemm : undefined;
}

/** Rows alternate between `lag` upper ones and their `lag` partners. An upper row with no partner counts as a pair. */
function countPairs(rows: number, lag: number): number {
  return Math.floor(rows / (2 * lag)) * lag + Math.min(lag, rows % (2 * lag));
}

/** SIMD runs along the rows of `out`, so a matrix times a few vectors is computed as those times a matrix. */
function isBetterTransposed({ out: { shape }, a, b, bias, scale, offset }: GemmOp): boolean {
  const [m, n, k] = [shape[shape.length - 2], shape[shape.length - 1], a[0].shape[shape.length - 1]];
  return n <= (k > THIN_DEPTH ? 4 : 1) && m >= 16 && !isPacked(b[0]) && !bias && !scale && !offset;
}

function transposed(op: GemmOp): GemmOp {
  const { out, a, b, residual } = op;
  return {
    ...op,
    out: transpose(out),
    a: (b as View[]).map(transpose),
    b: a.map(transpose),
    residual: residual && transpose(residual),
  };
}
