import { checkInteger, checkOptions } from "../base/checks.js";
import { describe } from "../base/describe.js";
import type { DType, FloatType, TypedArray, TypedArrayOf } from "../base/dtype.js";
import { ArgumentError, ShapeError } from "../base/errors.js";
import type { HostMatrix } from "../base/host-matrix.js";
import { formatShape, isContiguous, type Shape, sizeOf } from "../base/layout.js";
import { overlaps } from "../ops/overlap.js";
import type { View } from "../ops/view.js";
import { Arithmetic } from "./arithmetic.js";
import { checkDType, checkElement, checkMatrix } from "./checks.js";
import { resized } from "./create.js";
import type { Device } from "./device.js";
import type { Engine } from "./engine.js";
import { formatTensor } from "./format.js";
import { HANDLE, handleOf } from "./handle.js";
import { convert, type NestedOfRank, nest, type TensorData } from "./host-data.js";
import type { Indexes, IndexPairs } from "./indexes.js";
import type { AlphaOptions, AxisOptions, ConvertOptions, OutOptions, RankOptions, ResizeOptions } from "./options.js";
import { PackedWeights } from "./packed-weights.js";
import * as product from "./product.js";
import { RowCall } from "./rows.js";
import * as transfer from "./transfer.js";
import * as views from "./views.js";

/**
 * A strided, mutable view of numbers in an engine's memory. Engines make them: `engine.tensor([[1, 2], [3, 4]])`.
 *
 * Indexes count from 0, ranges exclude their end, and a negative axis counts from the last. A view operation never
 * copies. A method that computes returns a new tensor, or writes into `{ out }` and returns that; if `out` overlaps
 * an input, the result is as if the inputs had been read first. A call that throws has changed nothing.
 */
export class Tensor extends Arithmetic {
  get [Symbol.toStringTag](): string {
    return "Tensor";
  }

  /** The length of each axis. */
  get shape(): Shape {
    return this[HANDLE].layout.shape.slice();
  }

  /** The step in storage along each axis, in elements: 0 where the axis repeats, and negative where it runs back. */
  get strides(): readonly number[] {
    return this[HANDLE].layout.strides.map((stride) => stride + 0);
  }

  /** The number of axes. */
  get rank(): number {
    return this[HANDLE].layout.shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return sizeOf(this[HANDLE].layout.shape);
  }

  /** Whether the elements lie side by side in storage, in logical order. */
  get isContiguous(): boolean {
    return isContiguous(this[HANDLE].layout);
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
    const device = handleOf(other)?.device ?? this.#device;
    return overlaps(this.#view, device.viewOf("sharesMemory", other));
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
  async toEngine(engine: Engine): Promise<Tensor> {
    if (typeof engine?.tensor !== "function")
      throw new ArgumentError(`toEngine needs an engine, not ${describe(engine)}`);
    return engine.tensor({ shape: this.shape, data: await this.read() });
  }

  /** A copy of this matrix, laid out for the right-hand side of `matmul`, which otherwise does that on each call. */
  pack(): PackedWeights {
    return new PackedWeights(this.#device.own(product.pack(this.#device, this.#view), "packed matrix"), this.shape);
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
    transfer.assign(
      this.#device,
      this[HANDLE].writableView("fill"),
      checkElement("fill: the value", value, this.dtype),
    );
    return this;
  }

  /** Sets one element: `matrix.set(row, column, value)`. */
  set(...indexAndValue: [...index: number[], value: number]): this {
    const element = views.element("set", this[HANDLE].writableView("set"), indexAndValue.slice(0, -1));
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
    this[HANDLE].rebind(resized(this.#device, this[HANDLE].ownedView("resize"), shape, options));
    return this;
  }

  /** Exchanges storage, shape and dtype with another owner, without copying. Earlier views follow the storage. */
  swap(other: Tensor): this {
    this[HANDLE].swap(this.#device.handleOf("swap", other));
    return this;
  }

  // Kaldi's row family, on matrices. There is one index or pair for each row (or column) of this tensor.

  /** Row i becomes row `indexes[i]` of `source`; −1 gives zeros. */
  copyRows(source: Tensor, indexes: Indexes): this {
    new RowCall(this.#device, "copyRows").copy(this, source, indexes);
    return this;
  }

  /** Adds alpha times row `indexes[i]` of `source` to row i; −1 skips it. */
  addRows(source: Tensor, indexes: Indexes, options?: AlphaOptions): this {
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
  copyCols(source: Tensor, indexes: Indexes): this {
    new RowCall(this.#device, "copyCols", "columns").copy(this, source, indexes);
    return this;
  }

  /** Adds alpha times column `indexes[i]` of `source` to column i; −1 skips it. */
  addCols(source: Tensor, indexes: Indexes, options?: AlphaOptions): this {
    new RowCall(this.#device, "addCols", "columns").add(this, source, indexes, options);
    return this;
  }

  /** Column i becomes the sum of the columns of `source` in `ranges[i]`, given as `[start, end]`. */
  sumColumnRanges(source: Tensor, ranges: IndexPairs): this {
    new RowCall(this.#device, "sumColumnRanges", "columns").gatherRanges(this, source, ranges, 0);
    return this;
  }

  // Text

  /** The dtype, the shape and the elements; only the ends of each long axis if there are many. */
  toString(): string {
    return formatTensor(this[HANDLE]);
  }

  get #view(): View {
    return this[HANDLE].view;
  }

  get #device(): Device {
    return this[HANDLE].device;
  }

  #derive(view: View): Tensor {
    return new Tensor(this[HANDLE].derive(view));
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
  return options?.out ?? new Tensor(device.own(view));
}
