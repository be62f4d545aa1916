/** Matrix products, with NumPy's rules for vectors and batches. */

import { checkOptions } from "../../base/checks.js";
import { type DType, isInteger } from "../../base/dtype.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import {
  broadcastTo,
  formatShape,
  joinLeadingAxes,
  permute,
  type Shape,
  sameNumbers,
  select,
  sizeOf,
  unsqueeze,
} from "../../base/layout.js";
import type { Scaling } from "../../ops/builder.js";
import {
  isPacked,
  losslessFormat,
  type PackedMatrix,
  packedDType,
  packedLength,
  productDType,
} from "../../ops/packed.js";
import { checkPrecision } from "../../ops/precision.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { checkRef } from "../memory/storage-ref.js";
import { Call, type Out, SCALED } from "./call.js";
import { checkMatrix } from "./checks.js";
import type { PackOptions } from "./options.js";
import { checkScaling, scales, sumDType } from "./promotion.js";
import { emitSum } from "./sums.js";
import { commonShape } from "./views.js";

/** Products with no more multiply-adds than this are not worth a gemm each, nor a tile each of a GPU's. */
const TINY_PRODUCT = 512;

/** With fewer rows than this and one column, gemm would leave its vectors' lanes empty. */
const FEWEST_GEMV_ROWS = 16;

type RightSide = View | PackedMatrix;

/** The memory of a right side, with the dtype of the numbers that it stands for. */
function dataOf(right: RightSide): View {
  if (!isPacked(right)) return right;
  return right.format === "int8" ? { ...right.data, dtype: productDType(right.format) } : right.data;
}

function productShape(a: Shape, b: Shape): { batch: Shape; shape: Shape } {
  const fault = (reason: string) =>
    new ShapeError(`matmul: cannot multiply ${formatShape(a)} by ${formatShape(b)}: ${reason}`);
  if (a.length === 0 || b.length === 0) throw fault("each side needs an axis");
  const inner = b.at(b.length === 1 ? -1 : -2);
  if (a.at(-1) !== inner) throw fault(`the inner lengths ${a.at(-1)} and ${inner} differ`);
  const batch = commonShape([a.slice(0, -2), b.slice(0, -2)]);
  if (!batch) throw fault("the batch axes do not broadcast together");
  return { batch, shape: [...batch, ...a.slice(-2, -1), ...(b.length > 1 ? b.slice(-1) : [])] };
}

/** Whether one reduction beats gemm. `a` and `b` are matrices, and `b` has the batch axes of `a` or none. */
function isBetterByDots(device: Device, a: View, b: View, dtype: DType): boolean {
  const [m, k] = a.shape.slice(-2);
  const n = b.shape[b.shape.length - 1];
  const shared = b.shape.length === 2;
  if (n !== 1 && (shared || m * k * n > TINY_PRODUCT)) return false;
  // Dot products convert their terms as they go, and take any batch axes at once.
  const suitsGemm = [a, b].every((view) => view.dtype === dtype && joinLeadingAxes(view, 2));
  const rows = shared && joinLeadingAxes(a) ? sizeOf(a.shape.slice(0, -1)) : m;
  const isLongDot = n === 1 && rows < FEWEST_GEMV_ROWS && k > FEWEST_GEMV_ROWS;
  return !suitsGemm || isLongDot || device.backend.info.backend === "webgpu";
}

/** Computes each element as a dot product. */
function emitDots(call: Call, out: View, a: View, b: View, scaling: Scaling): void {
  const rank = out.shape.length;
  const shape = [...out.shape, a.shape[rank - 1]];
  const columns = permute(b, [...b.shape.keys()].with(-1, b.shape.length - 2).with(-2, b.shape.length - 1));
  const inputs = [unsqueeze(a, rank - 1), unsqueeze(columns, b.shape.length - 2)];
  emitSum(
    call,
    "dot",
    out,
    inputs.map((input) => broadcastTo(input, shape)),
    scaling,
  );
}

/** One gemm for as many matrices as it can take: stacked into a tall one where they share `b`, or else as its batch. */
function emitGemms(call: Call, out: View, a: View, b: RightSide, scaling: Scaling): void {
  const shared = b.shape.length === 2;
  const batched = (view: View) =>
    joinLeadingAxes(broadcastTo(view, [...out.shape.slice(0, -2), ...view.shape.slice(-2)]), 2);
  const [tallOut, tallA] = [joinLeadingAxes(out), joinLeadingAxes(a)];
  const [outs, as, bs] = [batched(out), batched(a), isPacked(b) ? b : batched(b)];
  if (shared && tallOut && tallA) call.gemm(tallOut, [tallA], [b], scaling);
  else if (outs && as && bs) call.gemm(outs, [as], [bs], scaling);
  else {
    for (let i = 0; i < out.shape[0]; i++) {
      emitGemms(call, select(out, 0, i), select(a, 0, i), shared ? b : select(b as View, 0, i), scaling);
    }
  }
}

/** Adds alpha·a·b + beta·out to `call`, and runs it. `right` may be what earlier ops of the call compute. */
export function finishProduct(call: Call, left: View, right: RightSide, options: Scaling & Out): View {
  const rightShape = right.shape;
  const { batch, shape } = productShape(left.shape, rightShape);
  const packed = isPacked(right);
  const scaling = checkScaling(call.name, options);
  const target = call.optionalTarget(options.out);
  const dtype = sumDType(call, [left, dataOf(right)], target, scales(scaling));
  if (packed && dtype !== productDType(right.format)) {
    const advice = right.format === "int8" ? "Cast the left side to float32" : "Cast, then pack";
    throw new ArgumentError(`matmul: a ${dtype} product cannot use ${right.format} packed weights. ${advice}`);
  }
  const result = call.result(target, shape, dtype, scaling.beta);
  if (sizeOf(shape) === 0) return call.finish(result);

  // A vector is a matrix of one row on the left, and of one column on the right.
  const batched = (view: View) => broadcastTo(view, [...batch, ...view.shape.slice(-2)]);
  const asLeft = (view: View) => batched(view.shape.length === 1 ? unsqueeze(view, 0) : view);
  const asRight = (view: View) =>
    view.shape.length === 1 ? unsqueeze(view, 1) : view.shape.length === 2 ? view : batched(view);
  let out = left.shape.length === 1 ? unsqueeze(result, batch.length) : result;
  if (rightShape.length === 1) out = unsqueeze(out, batch.length + 1);

  if (!packed && isBetterByDots(call.device, asLeft(left), asRight(right), dtype)) {
    emitDots(call, out, asLeft(call.input(left)), asRight(call.input(right)), scaling);
  } else {
    emitGemms(call, out, asLeft(call.input(left, dtype)), packed ? right : asRight(call.input(right, dtype)), scaling);
  }
  if (target?.dtype === "int32") call.requireInt32(result);
  return call.finish(result);
}

/** Whether a matrix product can go to the backend as it is. On small ones a program would cost more than the work. */
function isPlainGemm(a: View, side: RightSide, out: View | undefined): boolean {
  const { shape } = a;
  const right = side.shape;
  const b = dataOf(side);
  if (shape.length !== 2 || right.length !== 2 || shape[1] !== right[0] || shape[0] === 0 || right[1] < 2) return false;
  if (isInteger(a.dtype) || b.dtype !== a.dtype) return false;
  if (!out) return true;
  const apart = out.block !== a.block && out.block !== b.block;
  return apart && out.dtype === a.dtype && sameNumbers(out.shape, [shape[0], right[1]]);
}

export function matmul(device: Device, left: View, right: RightSide, options?: Scaling & Out): View {
  const checked = checkOptions("matmul", options, SCALED);
  const { alpha, beta } = checkScaling("matmul", checked);
  const out = checked.out === undefined ? undefined : checkRef(device, "matmul", checked.out).writableView("matmul");
  if (!isPlainGemm(left, right, out) || (!out && beta !== 0)) {
    return finishProduct(new Call(device, "matmul"), left, right, checked);
  }
  const run = (out: View) => device.backend.run({ kind: "gemm", out, a: [left], b: [right], alpha, beta });
  if (!out) return device.allocateWith([left.shape[0], right.shape[1]], left.dtype, run);
  run(out);
  return out;
}

export function pack(device: Device, matrix: View, options?: PackOptions): PackedMatrix {
  const given = checkOptions("pack", options, ["precision"]);
  const precision = checkPrecision("pack", given.precision, device.backend.info);
  checkMatrix("pack: the tensor", matrix.shape);
  const call = new Call(device, "pack");
  const format = precision ?? losslessFormat(sumDType(call, [matrix], undefined, true));
  const out = call.result(undefined, [packedLength(format, matrix.shape)], packedDType(format));
  call.emit({ kind: "pack", out, source: call.input(matrix, productDType(format)), format });
  return { format, shape: matrix.shape, data: call.finish(out) };
}
