/** The public face of a tensor. Each method is documented here, and implemented on plain views in methods/. */

import { checkInteger, checkOptions } from "../base/checks.js";
import { describe } from "../base/describe.js";
import type { DType, FloatType, TypedArray, TypedArrayOf } from "../base/dtype.js";
import { ArgumentError, ShapeError } from "../base/errors.js";
import type { HostMatrix } from "../base/host-matrix.js";
import { formatShape, isContiguous, type Shape, sizeOf } from "../base/layout.js";
import type { MapFunction } from "../ops/elementwise.js";
import { overlaps } from "../ops/overlap.js";
import type { View } from "../ops/view.js";
import type { Device } from "./memory/device.js";
import { Resource } from "./memory/resource.js";
import { checkRef, checkTensor, own, REF, refOf } from "./memory/storage-ref.js";
import { checkDType, checkElement, checkMatrix } from "./methods/checks.js";
import { resized } from "./methods/create.js";
import * as elementwise from "./methods/elementwise.js";
import { formatTensor } from "./methods/format.js";
import { convert, type NestedOfRank, nest, type TensorData, type TensorJson, toJson } from "./methods/host-data.js";
import type { Indexes, IndexPairs } from "./methods/indexes.js";
import * as norms from "./methods/norms.js";
import type {
  AlphaOptions,
  AxisOptions,
  ConvertOptions,
  RankOptions,
  ResizeOptions,
  TopkOptions,
} from "./methods/options.js";
import { pick } from "./methods/pick.js";
import * as product from "./methods/product.js";
import * as reduce from "./methods/reduce.js";
import { RowCall } from "./methods/rows.js";
import { softmax } from "./methods/softmax.js";
import { topk } from "./methods/topk.js";
import * as transfer from "./methods/transfer.js";
import * as views from "./methods/views.js";
import { PackedWeights } from "./packed-weights.js";

/** A tensor, or a number that stands for itself everywhere. */
export type Operand = Tensor | number;

/** The options of every call that computes. */
export interface OutOptions {
  /** Where to write the result, instead of a new tensor: any view of exactly its shape that repeats no element. */
  readonly out?: Tensor;
}

/** The options of the calls that compute out = alpha·result + beta·out, as BLAS does. */
export interface ScaledOptions extends OutOptions, AlphaOptions {
  /** The factor on what `out` holds. By default 0, and then `out` is not read, so NaNs in it do no harm. */
  readonly beta?: number;
}

/** The options of every reduction. */
export interface ReduceOptions extends OutOptions {
  /** The axis or axes to reduce; all by default. */
  readonly axis?: number | readonly number[];
  /** Whether the reduced axes stay, with length 1. By default they go. */
  readonly keepDims?: boolean;
}

/** The options of `variance`. */
export interface VarianceOptions extends ReduceOptions {
  /** The divisor is the count less this: 0 by default, or 1 for the unbiased estimate. */
  readonly correction?: number;
}

/** The options of `norm`. */
export interface NormOptions extends ReduceOptions {
  /** From 0, which counts the nonzero elements, to Infinity, which gives the largest magnitude; 2 by default. */
  readonly p?: number;
}

/**
 * A strided, mutable view of numbers in an engine's memory. Engines make them: `engine.tensor([[1, 2], [3, 4]])`.
 *
 * Indexes count from 0, ranges exclude their end, and a negative axis counts from the last. A view operation never
 * copies. A method that computes returns a new tensor, or writes into `{ out }` and returns that; if `out` overlaps
 * an input, the result is as if the inputs had been read first. A call that throws has changed nothing.
 */
export class Tensor extends Resource {
  get [Symbol.toStringTag](): string {
    return "Tensor";
  }

  /** The length of each axis. */
  get shape(): Shape {
    return this[REF].layout.shape.slice();
  }

  /** The step in storage along each axis, in elements: 0 where the axis repeats, and negative where it runs back. */
  get strides(): readonly number[] {
    return this[REF].layout.strides.map((stride) => stride + 0);
  }

  /** The number of axes. */
  get rank(): number {
    return this[REF].layout.shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return sizeOf(this[REF].layout.shape);
  }

  /** Whether the elements lie side by side in storage, in logical order. */
  get isContiguous(): boolean {
    return isContiguous(this[REF].layout);
  }

  // Views

  /** A view of `length` positions of `axis`, from `start`. They must all exist. */
  narrow(axis: number, start: number, length: number): Tensor {
    return this.#derive(views.narrow(this.#view, axis, start, length));
  }

  /** A view of position `index` of `axis`, without that axis. */
  select(axis: number, index: number): Tensor {
    return this.#derive(views.select(this.#view, axis, index));
  }

  /**
   * A view of every `step`th position of `axis`, as Python's `[start:end:step]`: a negative bound counts from
   * the end, bounds are clipped to the axis, and a negative step runs backwards.
   */
  slice(axis: number, start?: number, end?: number, step?: number): Tensor {
    return this.#derive(views.slice(this.#view, axis, start, end, step));
  }

  /** The transpose of a matrix, as a view. */
  t(): Tensor {
    return this.#derive(views.transposeMatrix(this.#view));
  }

  /** A view with two axes exchanged. */
  transpose(first: number, second: number): Tensor {
    return this.#derive(views.transpose(this.#view, first, second));
  }

  /** A view whose axis i is this tensor's axis `axes[i]`. */
  permute(axes: readonly number[]): Tensor {
    return this.#derive(views.permute(this.#view, axes));
  }

  /**
   * A view of the same elements, in the same logical order, under another shape. One length may be −1, to be
   * inferred. Throws where that would take a copy: call `contiguous` first.
   */
  reshape(shape: Shape): Tensor {
    return this.#derive(views.reshape(this.#view, shape));
  }

  /** A view without `axis`, which must have length 1; or without every axis of length 1. */
  squeeze(axis?: number): Tensor {
    return this.#derive(views.squeeze(this.#view, axis));
  }

  /** A view with a new axis of length 1, at position `axis` of the result. */
  unsqueeze(axis: number): Tensor {
    return this.#derive(views.unsqueeze(this.#view, axis));
  }

  /** A view broadcast to `shape`, where −1 keeps a length. If it repeats elements, it cannot be written to. */
  expand(shape: Shape): Tensor {
    return this.#derive(views.expand(this.#view, shape));
  }

  /** A view of the diagonal of the last two axes, `offset` places above the main one. */
  diagonal(offset?: number): Tensor {
    return this.#derive(views.diagonal(this.#view, offset));
  }

  /**
   * A view of the windows of `size` positions along `axis`, `step` apart (1 by default). `axis` then counts the
   * windows, and a new last axis runs through each. If they overlap, the view cannot be written to.
   */
  unfold(axis: number, size: number, step?: number): Tensor {
    return this.#derive(views.unfold(this.#view, axis, size, step));
  }

  /** Views that divide `axis` (0 by default) into a number of equal parts, or into parts of the given lengths. */
  split(parts: number | readonly number[], options?: AxisOptions): Tensor[] {
    const { axis } = checkOptions("split", options, ["axis"]);
    return views.split(this.#view, parts, axis).map((view) => this.#derive(view));
  }

  /**
   * Whether some element belongs to both, so that a write to one can change the other. Two columns of one matrix
   * share none, though they interleave in storage.
   */
  sharesMemory(other: Tensor): boolean {
    const device = refOf(other)?.device ?? this.#device;
    return overlaps(this.#view, checkTensor(device, "sharesMemory", other));
  }

  // Copies

  /** A contiguous copy with storage of its own. */
  clone(): Tensor {
    return this.cast(this.dtype);
  }

  /** A new view if this tensor is contiguous, and otherwise a copy. Disposing the result never ends this tensor. */
  contiguous(): Tensor {
    return this.isContiguous ? this.#derive(this.#view) : this.clone();
  }

  /** A copy in `dtype`. To int32, values are truncated and saturate, and NaN gives 0. */
  cast(dtype: DType): Tensor {
    const view = this.#view;
    return resultOf(this.#device, transfer.copyOf(this.#device, view, view.shape, checkDType("cast", dtype)));
  }

  /** A copy in another engine, whatever the two backends are. */
  async toEngine(engine: { tensor(data: TensorData): Tensor }): Promise<Tensor> {
    if (typeof engine?.tensor !== "function")
      throw new ArgumentError(`toEngine needs an engine, not ${describe(engine)}`);
    return engine.tensor({ shape: this.shape, data: await this.read() });
  }

  /**
   * A copy of this matrix, laid out for the right-hand side of `matmul`, which otherwise does that on each call.
   * An int32 matrix is packed as float64, which keeps its values; on WebGPU, as float32.
   */
  pack(): PackedWeights {
    const { data, ...layout } = product.pack(this.#device, this.#view);
    return new PackedWeights(own(this.#device, data, "packed matrix"), layout);
  }

  // Reading

  /**
   * A copy of the elements in logical (row-major) order, as they are at the time of the call. It works on every
   * backend. The copy has the tensor's dtype, unless another is named: `read({ dtype: "float32" })` is a `Float32Array`.
   */
  async read<Type extends DType = DType>(options?: ConvertOptions<Type>): Promise<TypedArrayOf<Type>> {
    const dtype = wantedDType("read", options, this.dtype);
    return convert(await transfer.read(this.#device, this.#view), dtype);
  }

  /**
   * As `read`, but of a matrix, in the form that `stridewise/io` writes and `engine.tensor` takes.
   * By default a float32 tensor gives float32 and the others give float64, so that nothing is rounded.
   */
  async toHostMatrix<Type extends FloatType = FloatType>(
    options?: ConvertOptions<Type>,
  ): Promise<HostMatrix<TypedArrayOf<Type>>> {
    const dtype = wantedDType("toHostMatrix", options, this.dtype === "float32" ? "float32" : "float64");
    if (dtype !== "float32" && dtype !== "float64") {
      throw new ArgumentError("toHostMatrix makes float32 or float64, not int32");
    }
    checkMatrix("toHostMatrix: the tensor", this.shape);
    const [rows, cols] = this.shape;
    return { rows, cols, data: await this.read({ dtype }) };
  }

  /** As `read`, without the wait. Not on WebGPU. */
  toTypedArray<Type extends DType = DType>(options?: ConvertOptions<Type>): TypedArrayOf<Type> {
    const dtype = wantedDType("toTypedArray", options, this.dtype);
    return convert(transfer.readNow(this.#device, "toTypedArray", this.#view), dtype);
  }

  /** A copy as nested arrays, or a number if there are no axes. `toArray({ rank: 2 })` is a `number[][]`. Not on WebGPU. */
  toArray<Rank extends number = number>(options?: RankOptions<Rank>): NestedOfRank<Rank> {
    const view = this.#view;
    const { rank = this.rank } = checkOptions("toArray", options, ["rank"]);
    if (checkInteger("toArray: rank", rank, 0) !== this.rank) {
      throw new ShapeError(`toArray: shape ${formatShape(view.shape)} does not have rank ${rank}`);
    }
    return nest(transfer.readNow(this.#device, "toArray", view), view.shape) as NestedOfRank<Rank>;
  }

  /** The value of a tensor of one element. Not on WebGPU. */
  item(): number {
    const view = this.#view;
    if (this.size !== 1) throw new ShapeError(`item needs one element, not shape ${formatShape(view.shape)}`);
    return transfer.readNow(this.#device, "item", view)[0];
  }

  /** One element, with an index for each axis: `matrix.get(row, column)`. Not on WebGPU. */
  get(...index: number[]): number {
    return transfer.readNow(this.#device, "get", views.element("get", this.#view, index))[0];
  }

  /**
   * The memory of a contiguous tensor itself, to read or write without a copy. It is valid only until the next
   * call on this engine or any of its tensors, which may move or free the memory. Keep the tensor, not the array.
   * Not on WebGPU.
   */
  borrow(): TypedArray {
    return transfer.borrow(this.#device, this.#view);
  }

  // The methods that change their receiver. Each returns it.

  /** Sets every element to `value`. */
  fill(value: number): this {
    transfer.assign(this.#device, this[REF].writableView("fill"), checkElement("fill: the value", value, this.dtype));
    return this;
  }

  /** Sets one element: `matrix.set(row, column, value)`. */
  set(...indexAndValue: [...index: number[], value: number]): this {
    const element = views.element("set", this[REF].writableView("set"), indexAndValue.slice(0, -1));
    transfer.assign(this.#device, element, checkElement("set: the value", indexAndValue.at(-1), this.dtype));
    return this;
  }

  /** Copies in a tensor, converted as by `cast`, or data as `engine.tensor` takes it. The source is broadcast. */
  copyFrom(source: Tensor | TensorData): this {
    transfer.copyInto(this.#device, this, source);
    return this;
  }

  /**
   * Gives an owner new storage of `shape`. By default the elements stay, in row-major order, and any new ones are 0.
   * Earlier views keep the old storage, until they or this tensor are disposed.
   */
  resize(shape: Shape, options?: ResizeOptions): this {
    this[REF].rebind(resized(this.#device, this[REF].ownedView("resize"), shape, options));
    return this;
  }

  /** Exchanges storage, shape and dtype with another owner, without copying. Earlier views follow the storage. */
  swap(other: Tensor): this {
    this[REF].swap(checkRef(this.#device, "swap", other));
    return this;
  }

  // Element by element

  /** this + other, element by element. Here and in all that take an `Operand`, shapes broadcast as in NumPy. */
  add(other: Operand, options?: OutOptions): Tensor {
    return this.#map("add", "add", [this.#view, this.#input("add", other)], options);
  }

  /** this − other */
  sub(other: Operand, options?: OutOptions): Tensor {
    return this.#map("sub", "sub", [this.#view, this.#input("sub", other)], options);
  }

  /** this·other; or, with the options, alpha·this·other + beta·out. */
  mul(other: Operand, options?: ScaledOptions): Tensor {
    return this.#result(elementwise.multiply(this.#device, this.#view, this.#input("mul", other), options), options);
  }

  /** this / other, in floating point even for int32. */
  div(other: Operand, options?: OutOptions): Tensor {
    return this.#map("div", "div", [this.#view, this.#input("div", other)], options);
  }

  /** this to the power of `exponent`, in floating point. */
  pow(exponent: Operand, options?: OutOptions): Tensor {
    return this.#map("pow", "pow", [this.#view, this.#input("pow", exponent)], options);
  }

  /** The lesser of each two elements, or NaN if either is. */
  minimum(other: Operand, options?: OutOptions): Tensor {
    return this.#map("minimum", "min", [this.#view, this.#input("minimum", other)], options);
  }

  /** The greater of each two elements, or NaN if either is. */
  maximum(other: Operand, options?: OutOptions): Tensor {
    return this.#map("maximum", "max", [this.#view, this.#input("maximum", other)], options);
  }

  /** Each element brought within `min` to `max`. Use an infinity for an open end. */
  clamp(min: Operand, max: Operand, options?: OutOptions): Tensor {
    return this.#result(
      elementwise.clamp(this.#device, this.#view, this.#input("clamp", min), this.#input("clamp", max), options),
      options,
    );
  }

  /** The same elements, with `to` in place of each that equals `from`. NaN matches NaN. */
  replace(from: number, to: number, options?: OutOptions): Tensor {
    return this.#result(elementwise.replace(this.#device, this.#view, from, to, options), options);
  }

  /** −x */
  neg(options?: OutOptions): Tensor {
    return this.#map("neg", "neg", [this.#view], options);
  }

  /** |x| */
  abs(options?: OutOptions): Tensor {
    return this.#map("abs", "abs", [this.#view], options);
  }

  /** 1 / x */
  reciprocal(options?: OutOptions): Tensor {
    return this.#map("reciprocal", "div", [1, this.#view], options);
  }

  /** Each element rounded down. */
  floor(options?: OutOptions): Tensor {
    return this.#map("floor", "floor", [this.#view], options);
  }

  /** √x */
  sqrt(options?: OutOptions): Tensor {
    return this.#map("sqrt", "sqrt", [this.#view], options);
  }

  /** eˣ */
  exp(options?: OutOptions): Tensor {
    return this.#map("exp", "exp", [this.#view], options);
  }

  /** The natural logarithm. */
  log(options?: OutOptions): Tensor {
    return this.#map("log", "log", [this.#view], options);
  }

  /** The sine of radians. */
  sin(options?: OutOptions): Tensor {
    return this.#map("sin", "sin", [this.#view], options);
  }

  /** The cosine of radians. */
  cos(options?: OutOptions): Tensor {
    return this.#map("cos", "cos", [this.#view], options);
  }

  /** The hyperbolic tangent. */
  tanh(options?: OutOptions): Tensor {
    return this.#map("tanh", "tanh", [this.#view], options);
  }

  /** 1 / (1 + e⁻ˣ) */
  sigmoid(options?: OutOptions): Tensor {
    return this.#map("sigmoid", "sigmoid", [this.#view], options);
  }

  /** The error function. */
  erf(options?: OutOptions): Tensor {
    return this.#map("erf", "erf", [this.#view], options);
  }

  /** max(x, 0) */
  relu(options?: OutOptions): Tensor {
    return this.#map("relu", "relu", [this.#view], options);
  }

  /** 1 where this = other, and 0 elsewhere. */
  equal(other: Operand, options?: OutOptions): Tensor {
    return this.#map("equal", "equal", [this.#view, this.#input("equal", other)], options);
  }

  /** 1 where this ≠ other, and 0 elsewhere. */
  notEqual(other: Operand, options?: OutOptions): Tensor {
    return this.#map("notEqual", "notEqual", [this.#view, this.#input("notEqual", other)], options);
  }

  /** 1 where this < other, and 0 elsewhere. */
  less(other: Operand, options?: OutOptions): Tensor {
    return this.#map("less", "less", [this.#view, this.#input("less", other)], options);
  }

  /** 1 where this ≤ other, and 0 elsewhere. */
  lessEqual(other: Operand, options?: OutOptions): Tensor {
    return this.#map("lessEqual", "lessEqual", [this.#view, this.#input("lessEqual", other)], options);
  }

  /** 1 where this > other, and 0 elsewhere. */
  greater(other: Operand, options?: OutOptions): Tensor {
    return this.#map("greater", "less", [this.#input("greater", other), this.#view], options);
  }

  /** 1 where this ≥ other, and 0 elsewhere. */
  greaterEqual(other: Operand, options?: OutOptions): Tensor {
    return this.#map("greaterEqual", "lessEqual", [this.#input("greaterEqual", other), this.#view], options);
  }

  // Reductions

  /**
   * The sum, over all axes unless `axis` names some; or, with the options, alpha·sum + beta·out.
   * Sums stay accurate at any length. That of int32 is float64, so it does not wrap.
   */
  sum(options?: ReduceOptions & ScaledOptions): Tensor {
    return this.#result(reduce.sum(this.#device, this.#view, options), options);
  }

  /**
   * The dot product of two vectors. With `axis`, the sum of this·other over it, for any shapes that broadcast,
   * and without forming the products: `m.dot(n.t(), { axis: 1 })` is the diagonal of m·n.
   */
  dot(other: Tensor, options?: ReduceOptions & ScaledOptions): Tensor {
    return this.#result(
      reduce.dot(this.#device, this.#view, checkTensor(this.#device, "dot", other), options),
      options,
    );
  }

  /** The mean, in floating point. That of no elements is NaN. */
  mean(options?: ReduceOptions): Tensor {
    return this.#result(reduce.mean(this.#device, this.#view, options), options);
  }

  /** The mean squared distance from the mean. */
  variance(options?: VarianceOptions): Tensor {
    return this.#result(reduce.variance(this.#device, this.#view, options), options);
  }

  /** The p-norm of the elements, (Σ|x|ᵖ)^(1/p); by default the Euclidean one. */
  norm(options?: NormOptions): Tensor {
    return this.#result(norms.norm(this.#device, this.#view, options), options);
  }

  /** The least element, or NaN if any is. That of no elements is +∞, or the greatest int32. */
  min(options?: ReduceOptions): Tensor {
    return this.#result(reduce.extreme(this.#device, "min", this.#view, options), options);
  }

  /** The greatest element, or NaN if any is. That of no elements is −∞, or the least int32. */
  max(options?: ReduceOptions): Tensor {
    return this.#result(reduce.extreme(this.#device, "max", this.#view, options), options);
  }

  /** The row-major position, within the reduced axes, of the first least element or first NaN; −1 among none. */
  argmin(options?: ReduceOptions): Tensor {
    return this.#result(reduce.argExtreme(this.#device, "argmin", this.#view, options), options);
  }

  /** The row-major position, within the reduced axes, of the first greatest element or first NaN; −1 among none. */
  argmax(options?: ReduceOptions): Tensor {
    return this.#result(reduce.argExtreme(this.#device, "argmax", this.#view, options), options);
  }

  /** How many elements are not 0, as int32. */
  countNonzero(options?: ReduceOptions): Tensor {
    return this.#result(reduce.countNonzero(this.#device, this.#view, options), options);
  }

  /**
   * Whether ‖this − other‖ ≤ tolerance·‖this‖, which is Kaldi's test. The tolerance is 0.01 by default.
   * NaN and infinity fail it. It waits, as `read` does.
   */
  async approxEqual(other: Tensor, tolerance = 0.01): Promise<boolean> {
    return norms.approxEqual(this.#device, this.#view, checkTensor(this.#device, "approxEqual", other), tolerance);
  }

  // Along one axis

  /** eˣ / Σeˣ along `axis`, by default the last. Large inputs do not overflow. */
  softmax(options?: AxisOptions & OutOptions): Tensor {
    return this.#result(softmax(this.#device, false, this.#view, options), options);
  }

  /** The logarithm of `softmax`, accurate even where that underflows. */
  logSoftmax(options?: AxisOptions & OutOptions): Tensor {
    return this.#result(softmax(this.#device, true, this.#view, options), options);
  }

  /**
   * The `k` largest values along `axis`, by default the last, and their positions as int32. The largest comes first,
   * and of equal values the earlier. NaN counts as larger than any number.
   */
  topk(k: number, options?: TopkOptions): { values: Tensor; indexes: Tensor } {
    const [values, indexes] = topk(this.#device, this.#view, k, options).map((view) => this.#result(view));
    return { values, indexes };
  }

  /** The vector of this[i, indexes[i]], for a matrix; with `axis` 0, of this[indexes[i], i]. An index of −1 gives 0. */
  pick(indexes: Indexes | Tensor, options?: AxisOptions & OutOptions): Tensor {
    return this.#result(pick(this.#device, this.#view, indexes, options), options);
  }

  /**
   * The matrix product; or, with the options, BLAS's gemm and gemv: alpha·this·other + beta·out. As in NumPy, either
   * side may be a vector, and axes before the last two are batches, which broadcast. To transpose, pass a `t()`.
   */
  matmul(other: Tensor | PackedWeights, options?: ScaledOptions): Tensor {
    const device = this.#device;
    const right =
      other instanceof PackedWeights
        ? {
            format: other.layout.format,
            shape: other.layout.shape,
            data: checkRef(device, "matmul", other, "packed matrix").view,
          }
        : checkTensor(device, "matmul", other);
    return this.#result(product.matmul(device, this.#view, right, options), options);
  }

  // Kaldi's row family, on matrices. There is one index or pair for each row (or column) of this tensor.
  // Single indexes may be an int32 tensor.

  /** Row i becomes row `indexes[i]` of `source`; −1 gives zeros. */
  copyRows(source: Tensor, indexes: Indexes | Tensor): this {
    new RowCall(this.#device, "copyRows").copy(this, source, indexes);
    return this;
  }

  /** Adds alpha times row `indexes[i]` of `source` to row i; −1 skips it. */
  addRows(source: Tensor, indexes: Indexes | Tensor, options?: AlphaOptions): this {
    new RowCall(this.#device, "addRows").add(this, source, indexes, options);
    return this;
  }

  /** Row i becomes the row that `pairs[i]` names as `[source, row]`; −1 gives zeros. */
  copyRowsMulti(sources: readonly Tensor[], pairs: IndexPairs): this {
    new RowCall(this.#device, "copyRowsMulti").gatherPairs(this, sources, pairs, 0);
    return this;
  }

  /** Adds alpha times the row that `pairs[i]` names as `[source, row]` to row i; −1 skips it. */
  addRowsMulti(sources: readonly Tensor[], pairs: IndexPairs, options?: AlphaOptions): this {
    new RowCall(this.#device, "addRowsMulti").gatherPairs(this, sources, pairs, 1, options);
    return this;
  }

  /** Copies row i to the row that `pairs[i]` names as `[target, row]`; −1 skips it. Of two for one row, the later wins. */
  copyToRowsMulti(targets: readonly Tensor[], pairs: IndexPairs): this {
    new RowCall(this.#device, "copyToRowsMulti").copyToPairs(this, targets, pairs);
    return this;
  }

  /** Adds alpha times row i to the row that `pairs[i]` names as `[target, row]`; −1 skips it. Pairs may repeat. */
  addToRowsMulti(targets: readonly Tensor[], pairs: IndexPairs, options?: AlphaOptions): this {
    new RowCall(this.#device, "addToRowsMulti").addToPairs(this, targets, pairs, options);
    return this;
  }

  /** Adds alpha times the sum of the rows of `source` in `ranges[i]`, given as `[start, end]`, to row i. */
  addRowRanges(source: Tensor, ranges: IndexPairs, options?: AlphaOptions): this {
    new RowCall(this.#device, "addRowRanges").gatherRanges(this, source, ranges, 1, options);
    return this;
  }

  /** Column i becomes column `indexes[i]` of `source`; −1 gives zeros. */
  copyCols(source: Tensor, indexes: Indexes | Tensor): this {
    new RowCall(this.#device, "copyCols", "columns").copy(this, source, indexes);
    return this;
  }

  /** Adds alpha times column `indexes[i]` of `source` to column i; −1 skips it. */
  addCols(source: Tensor, indexes: Indexes | Tensor, options?: AlphaOptions): this {
    new RowCall(this.#device, "addCols", "columns").add(this, source, indexes, options);
    return this;
  }

  /** Column i becomes the sum of the columns of `source` in `ranges[i]`, given as `[start, end]`. */
  sumColumnRanges(source: Tensor, ranges: IndexPairs): this {
    new RowCall(this.#device, "sumColumnRanges", "columns").gatherRanges(this, source, ranges, 0);
    return this;
  }

  // Conversions

  /** The dtype, shape and elements, for `JSON.stringify`. `engine.tensor` takes them back. Not on WebGPU. */
  toJSON(): TensorJson {
    return toJson(transfer.readNow(this.#device, "toJSON", this.#view), this.shape);
  }

  /**
   * So that `loss < 0.1` compares the value, where JavaScript would compare NaN.
   * @internal
   */
  [Symbol.toPrimitive](hint: string): number | string {
    return hint === "number" ? this.item() : this.toString();
  }

  /** The dtype, the shape and the elements; only the ends of each long axis if there are many. */
  toString(): string {
    return formatTensor(this[REF]);
  }

  get #view(): View {
    return this[REF].view;
  }

  get #device(): Device {
    return this[REF].device;
  }

  #input(call: string, operand: Operand): elementwise.Input {
    return elementwise.inputOf(this.#device, call, operand);
  }

  #map(call: string, fn: MapFunction, inputs: readonly elementwise.Input[], options?: OutOptions): Tensor {
    return this.#result(elementwise.map(this.#device, call, fn, inputs, options), options);
  }

  #result(view: View, options?: OutOptions): Tensor {
    return resultOf(this.#device, view, options);
  }

  #derive(view: View): Tensor {
    return new Tensor(this[REF].derive(view));
  }
}

function wantedDType<Type extends DType>(call: string, options: ConvertOptions<Type> | undefined, usual: DType): Type {
  const { dtype } = checkOptions(call, options, ["dtype"]);
  return (dtype === undefined ? usual : checkDType(call, dtype)) as Type;
}

/**
 * What a computation returns: `out` if there was one, and otherwise the owner of the new memory.
 * @internal
 */
export function resultOf(device: Device, view: View, options?: OutOptions): Tensor {
  return options?.out ?? new Tensor(own(device, view));
}
