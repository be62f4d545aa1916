/** Symmetric and triangular matrices in Kaldi's packed form: the lower triangle, row after row. */

import { checkFlag, checkOptions } from "../base/checks.js";
import { ARRAY_TYPES } from "../base/dtype.js";
import { ShapeError } from "../base/errors.js";
import { formatShape, narrow, type Shape, select, transpose, unsqueeze } from "../base/layout.js";
import type { View } from "../ops/view.js";
import type { Device } from "./memory/device.js";
import { Resource } from "./memory/resource.js";
import { REF, type StorageRef } from "./memory/storage-ref.js";
import { Call, OUT } from "./methods/call.js";
import type { TensorJson } from "./methods/host-data.js";
import { finishProduct } from "./methods/product.js";
import { movedDType } from "./methods/promotion.js";
import { copyOf } from "./methods/transfer.js";
import { type OutOptions, resultOf, type ScaledOptions, Tensor } from "./tensor.js";

/** The options of `TriangleMatrix.matmul`. */
export interface TriangleProductOptions extends ScaledOptions {
  /** Whether to multiply by the transpose of the matrix. */
  readonly transpose?: boolean;
}

/** How many elements the first `rows` rows hold. */
function triangleSize(rows: number): number {
  return (rows * (rows + 1)) / 2;
}

function orderOf(elements: number): number {
  return Math.round((Math.sqrt(8 * elements + 1) - 1) / 2);
}

/**
 * The packed elements of a square matrix, or a copy of a vector that holds them already.
 * @internal
 */
export function packTriangle(device: Device, name: string, source: View): View {
  const { shape, dtype } = source;
  if (shape.length === 1 && triangleSize(orderOf(shape[0])) === shape[0]) return copyOf(device, source, shape, dtype);
  if (shape.length !== 2 || shape[0] !== shape[1]) {
    throw new ShapeError(
      `${name} needs a square matrix or a vector of n(n + 1)/2 values, not shape ${formatShape(shape)}`,
    );
  }
  const call = new Call(device, name);
  const elements = call.result(undefined, [triangleSize(shape[0])], dtype);
  for (let row = 0; row < shape[0]; row++) {
    call.map("copy", narrow(elements, 0, triangleSize(row), row + 1), narrow(select(source, 0, row), 0, 0, row + 1));
  }
  return call.finish(elements);
}

/**
 * A symmetric or lower triangular matrix that stores only its lower triangle. Made by `engine.symmetric` and
 * `engine.triangular`.
 */
export class TriangleMatrix extends Resource {
  /** Whether the upper triangle mirrors the lower one, or is 0. */
  readonly kind: "symmetric" | "triangular";
  readonly #order: number;

  /** `engine.symmetric` and `engine.triangular` make one. */
  constructor(ref: never, kind: never);
  /** @internal */
  constructor(ref: StorageRef, kind: TriangleMatrix["kind"]);
  constructor(ref: StorageRef, kind: TriangleMatrix["kind"]) {
    super(ref);
    this.kind = kind;
    this.#order = orderOf(ref.layout.shape[0]);
  }

  /** The shape of the whole matrix. */
  get shape(): Shape {
    return [this.#order, this.#order];
  }

  /** A view of the stored elements, which may be written to. Element (i, j), with j ≤ i, is at i(i + 1)/2 + j. */
  elements(): Tensor {
    return new Tensor(this[REF].derive(this[REF].view));
  }

  /** A copy of the diagonal. */
  diagonal(options?: OutOptions): Tensor {
    return this.#compute("diagonal", [this.#order], options, (call, out, elements) => {
      const positions = Int32Array.from({ length: this.#order }, (_, row) => triangleSize(row) + row);
      call.copyRows(unsqueeze(out, 1), unsqueeze(elements, 1), positions);
    });
  }

  /** The whole matrix, as a tensor. */
  toDense(options?: OutOptions): Tensor {
    return this.#compute("toDense", this.shape, options, (call, out, elements) => this.#unpack(call, out, elements));
  }

  /** alpha·this·other + beta·out, as `Tensor.matmul`. The whole matrix exists for the length of the call. */
  matmul(other: Tensor, options?: TriangleProductOptions): Tensor {
    const { transpose: transposed, ...rest } = checkOptions("matmul", options, ["transpose", "alpha", "beta", "out"]);
    const call = new Call(this[REF].device, "matmul");
    const dense = call.scratch(this.shape, this.dtype);
    this.#unpack(call, dense, this[REF].view);
    const left = checkFlag("matmul: transpose", transposed) ? transpose(dense) : dense;
    return resultOf(call.device, finishProduct(call, left, call.viewOf(other), rest), options);
  }

  /** The whole matrix, as `Tensor.toJSON` gives it. Not on WebGPU. */
  toJSON(): TensorJson {
    const dense = this.toDense();
    try {
      return dense.toJSON();
    } finally {
      dense.dispose();
    }
  }

  /** The kind, the dtype and the shape. */
  toString(): string {
    return `TriangleMatrix ${this.kind} ${this.dtype} ${formatShape(this.shape)}${this.isDisposed ? " (disposed)" : ""}`;
  }

  #unpack(call: Call, dense: View, elements: View): void {
    const order = this.#order;
    if (order === 0) return;
    // Each row is gathered at full length, so it ends with elements of the rows after it. A mask replaces those.
    const windows = { ...elements, shape: [elements.shape[0] - order + 1, order], strides: [1, 1] };
    const starts = Int32Array.from({ length: order }, (_, row) => triangleSize(row));
    const rows = call.copyRows(call.scratch(this.shape, dense.dtype), windows, starts);
    const steps = call.constant(new ARRAY_TYPES[dense.dtype](2 * order - 1).fill(1, 0, order));
    const isLower = { ...steps, offset: order - 1, shape: this.shape, strides: [-1, 1] };
    call.map("where", dense, isLower, rows, this.kind === "symmetric" ? transpose(rows) : 0);
  }

  #compute(
    name: string,
    shape: Shape,
    options: OutOptions | undefined,
    emit: (call: Call, out: View, elements: View) => void,
  ): Tensor {
    const { device, view } = this[REF];
    const call = new Call(device, name);
    const out = call.optionalTarget(checkOptions(name, options, OUT).out);
    const result = call.result(out, shape, movedDType(call, [view], out));
    emit(call, result, call.input(view, result.dtype));
    return resultOf(device, call.finish(result), options);
  }
}
