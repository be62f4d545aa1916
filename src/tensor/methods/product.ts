/** Matrix products, with NumPy's rules for vectors and batches. */

import { checkOptions } from "../../base/checks.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import {
  broadcastTo,
  formatShape,
  permute,
  reshape,
  type Shape,
  sameNumbers,
  select,
  sizeOf,
  unsqueeze,
} from "../../base/layout.js";
import type { Scaling } from "../../ops/builder.js";
import { packedShape } from "../../ops/op.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { checkRef } from "../memory/storage-ref.js";
import { Call, type Out, SCALED } from "./call.js";
import { checkMatrix } from "./checks.js";
import { checkScaling, promote, scales, sumDType } from "./promotion.js";
import { emitSum } from "./sums.js";
import { commonShape } from "./views.js";

/** In a batch of products with no more multiply-adds each than this, one reduction beats a gemm for each. */
const TINY_PRODUCT = 512;

/** The right-hand side of a product: a view, or the output of `pack` with the shape of the matrix that it holds. */
export interface RightSide {
  readonly view: View;
  readonly packedFrom?: Shape;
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

/** Computes each element as a dot product, which beats gemm for a matrix times a vector and for many tiny matrices. */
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

/** One gemm for each matrix of the batch, or for as many as stack into one tall matrix over a shared `b`. */
function emitGemms(call: Call, out: View, a: View, b: View, shared: boolean, parts: Parameters<Call["gemm"]>[3]): void {
  if (shared || out.shape.length === 2) {
    const [tallOut, tallA] = [out, a].map((view) =>
      reshape(view, [sizeOf(view.shape.slice(0, -1)), ...view.shape.slice(-1)]),
    );
    if (tallOut && tallA) {
      call.gemm(tallOut, [tallA], [b], parts);
      return;
    }
  }
  for (let i = 0; i < out.shape[0]; i++) {
    emitGemms(call, select(out, 0, i), select(a, 0, i), shared ? b : select(b, 0, i), shared, parts);
  }
}

/** Adds alpha·a·b + beta·out to `call`, and runs it. `right` may be what earlier ops of the call compute. */
export function finishProduct(call: Call, left: View, right: RightSide, options: Scaling & Out): View {
  const rightShape = right.packedFrom ?? right.view.shape;
  const { batch, shape } = productShape(left.shape, rightShape);
  const packed = right.packedFrom !== undefined;
  const scaling = checkScaling(call.name, options);
  const target = call.optionalTarget(options.out);
  const dtype = sumDType(call, [left, right.view], target, scales(scaling));
  if (packed && dtype !== right.view.dtype) {
    throw new ArgumentError(
      `matmul: a ${dtype} product cannot use ${right.view.dtype} packed weights. Cast, then pack`,
    );
  }
  const result = call.result(target, shape, dtype, scaling.beta);
  if (sizeOf(shape) === 0) return call.finish(result);

  const [m, k, n] = [
    left.shape.at(-2) ?? 1,
    left.shape.at(-1) ?? 1,
    rightShape.length > 1 ? (rightShape.at(-1) ?? 1) : 1,
  ];
  const shared = rightShape.length <= 2;
  const byDots = !packed && (n === 1 || (!shared && m * k * n <= TINY_PRODUCT));
  // Dot products convert their terms as they go, and gemm does not.
  let [a, b] = [left, right.view].map((view) => call.input(view, byDots ? view.dtype : dtype));
  let out = result;
  // A vector is a matrix of one row on the left, and of one column on the right.
  if (a.shape.length === 1) [out, a] = [unsqueeze(out, batch.length), unsqueeze(a, 0)];
  if (b.shape.length === 1) [out, b] = [unsqueeze(out, batch.length + 1), unsqueeze(b, 1)];
  a = broadcastTo(a, [...batch, ...a.shape.slice(-2)]);
  if (!shared) b = broadcastTo(b, [...batch, ...b.shape.slice(-2)]);

  if (byDots) emitDots(call, out, a, b, scaling);
  else emitGemms(call, out, a, b, shared, { ...scaling, packed });
  if (target?.dtype === "int32") call.requireInt32(result);
  return call.finish(result);
}

/** Whether a matrix product can go to the backend as it is. On small ones a program would cost more than the work. */
function isPlainGemm(a: View, { view: b, packedFrom }: RightSide, out: View | undefined): boolean {
  const { shape } = a;
  const right = packedFrom ?? b.shape;
  if (shape.length !== 2 || right.length !== 2 || shape[1] !== right[0] || shape[0] === 0 || right[1] < 2) return false;
  if (a.dtype === "int32" || b.dtype !== a.dtype) return false;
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
  const packed = right.packedFrom !== undefined;
  const run = (out: View) => device.backend.run({ kind: "gemm", out, a: [left], b: [right.view], packed, alpha, beta });
  if (!out) return device.allocateWith([left.shape[0], (right.packedFrom ?? right.view.shape)[1]], left.dtype, run);
  run(out);
  return out;
}

export function pack(device: Device, matrix: View): View {
  checkMatrix("pack: the tensor", matrix.shape);
  const call = new Call(device, "pack");
  const dtype = promote([matrix], true);
  const out = call.result(undefined, packedShape(matrix.shape, dtype), dtype);
  call.emit({ kind: "pack", out, source: call.input(matrix, dtype) });
  return call.finish(out);
}
