import { checkInteger, checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import type { DType, FloatType, TypedArray, TypedArrayOf } from "../../base/dtype.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { formatShape, type Shape } from "../../base/layout.js";
import { checkRef, REF } from "../memory/storage-ref.js";
import { checkDType, checkElement, checkMatrix } from "../methods/checks.js";
import { resized } from "../methods/create.js";
import { formatTensor } from "../methods/format.js";
import { convert, type NestedOfRank, nest, type TensorData, type TensorJson, toJson } from "../methods/host-data.js";
import type { ConvertOptions, RankOptions, ResizeOptions } from "../methods/options.js";
import * as transfer from "../methods/transfer.js";
import * as views from "../methods/views.js";

import { computed, derived } from "./core.js";
import { ViewMethods } from "./views.js";

/** Copying, reading and writing elements. */
export abstract class TransferMethods<Self> extends ViewMethods<Self> {
  /** A contiguous copy with storage of its own. */
  clone(): Self {
    return this.cast(this.dtype);
  }

  /** A new view if this tensor is contiguous, and otherwise a copy. Disposing the result never ends this tensor. */
  contiguous(): Self {
    return this.isContiguous ? derived(this, this[REF].view) : this.clone();
  }

  /** A copy in `dtype`. To int32 values are truncated, and to uint8 rounded, halves to even. Both saturate, and NaN gives 0. */
  cast(dtype: DType): Self {
    const view = this[REF].view;
    return computed(this, transfer.copyOf(this[REF].device, view, view.shape, checkDType("cast", dtype)));
  }

  /** A copy in another engine, whatever the two backends are. */
  async toEngine(engine: { tensor(data: TensorData): Self }): Promise<Self> {
    if (typeof engine?.tensor !== "function")
      throw new ArgumentError(`toEngine needs an engine, not ${describe(engine)}`);
    return engine.tensor({ shape: this.shape, data: await this.read() });
  }

  // Reading

  /**
   * A copy of the elements in logical (row-major) order, as they are at the time of the call. It works on every
   * backend. The copy has the tensor's dtype, unless another is named: `read({ dtype: "float32" })` is a `Float32Array`.
   */
  async read<Type extends DType = DType>(options?: ConvertOptions<Type>): Promise<TypedArrayOf<Type>> {
    const dtype = wantedDType("read", options, this.dtype);
    return convert(await transfer.read(this[REF].device, this[REF].view, backendDType(dtype)), dtype);
  }

  /** As `read`, but with the shape: plain data that can be posted to a worker, where `engine.tensor` takes it. */
  async toHostArray<Type extends DType = DType>(
    options?: ConvertOptions<Type>,
  ): Promise<{ shape: Shape; data: TypedArrayOf<Type> }> {
    return { shape: this.shape, data: await this.read({ dtype: wantedDType("toHostArray", options, this.dtype) }) };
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
      throw new ArgumentError(`toHostMatrix makes float32 or float64, not ${dtype}`);
    }
    checkMatrix("toHostMatrix: the tensor", this.shape);
    const [rows, cols] = this.shape;
    return { rows, cols, data: await this.read({ dtype }) };
  }

  /** As `read`, without the wait. Not on WebGPU. */
  toTypedArray<Type extends DType = DType>(options?: ConvertOptions<Type>): TypedArrayOf<Type> {
    const dtype = wantedDType("toTypedArray", options, this.dtype);
    return convert(transfer.readNow(this[REF].device, "toTypedArray", this[REF].view, backendDType(dtype)), dtype);
  }

  /** A copy as nested arrays, or a number if there are no axes. `toArray({ rank: 2 })` is a `number[][]`. Not on WebGPU. */
  toArray<Rank extends number = number>(options?: RankOptions<Rank>): NestedOfRank<Rank> {
    const view = this[REF].view;
    const { rank = this.rank } = checkOptions("toArray", options, ["rank"]);
    if (checkInteger("toArray: rank", rank, 0) !== this.rank) {
      throw new ShapeError(`toArray: shape ${formatShape(view.shape)} does not have rank ${rank}`);
    }
    return nest(transfer.readNow(this[REF].device, "toArray", view), view.shape) as NestedOfRank<Rank>;
  }

  /** The value of a tensor of one element. Not on WebGPU. */
  item(): number {
    const view = this[REF].view;
    if (this.size !== 1) throw new ShapeError(`item needs one element, not shape ${formatShape(view.shape)}`);
    return transfer.readNow(this[REF].device, "item", view)[0];
  }

  /** One element, with an index for each axis: `matrix.get(row, column)`. A negative one counts from the end. Not on WebGPU. */
  get(...index: number[]): number {
    return transfer.readNow(this[REF].device, "get", views.element("get", this[REF].view, index))[0];
  }

  /**
   * The memory of a contiguous tensor itself, to read or write without a copy. It is valid only until the next
   * call on this engine or any of its tensors, which may move or free the memory. Keep the tensor, not the array.
   * Not on WebGPU.
   */
  borrow(): TypedArray {
    return transfer.borrow(this[REF].device, this[REF].view);
  }

  // The methods that change their receiver. Each returns it.

  /** Sets every element to `value`. */
  fill(value: number): this {
    transfer.assign(
      this[REF].device,
      this[REF].writableView("fill"),
      checkElement("fill: the value", value, this.dtype),
    );
    return this;
  }

  /** Sets one element: `matrix.set(row, column, value)`. A negative index counts from the end. */
  set(...indexAndValue: [...index: number[], value: number]): this {
    const element = views.element("set", this[REF].writableView("set"), indexAndValue.slice(0, -1));
    transfer.assign(this[REF].device, element, checkElement("set: the value", indexAndValue.at(-1), this.dtype));
    return this;
  }

  /** Copies in a tensor, converted as by `cast`, or data as `engine.tensor` takes it. The source is broadcast. */
  copyFrom(source: Self | TensorData): this {
    transfer.copyInto(this[REF].device, this, source);
    return this;
  }

  /**
   * Gives an owner new storage of `shape`. By default the elements stay, in row-major order, and any new ones are 0.
   * Earlier views keep the old storage, until they or this tensor are disposed.
   */
  resize(shape: Shape, options?: ResizeOptions): this {
    this[REF].rebind(resized(this[REF].device, this[REF].ownedView("resize"), shape, options));
    return this;
  }

  /** Exchanges storage, shape and dtype with another owner, without copying. Earlier views follow the storage. */
  swap(other: Self): this {
    this[REF].swap(checkRef(this[REF].device, "swap", other));
    return this;
  }

  /** The dtype, shape and elements, for `JSON.stringify`. `engine.tensor` takes them back. Not on WebGPU. */
  toJSON(): TensorJson {
    return toJson(transfer.readNow(this[REF].device, "toJSON", this[REF].view), this.shape);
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
}

/** The backend converts to uint8, since that is faster and leaves less to read. The host converts to the others. */
function backendDType(wanted: DType): DType | undefined {
  return wanted === "uint8" ? wanted : undefined;
}

function wantedDType<Type extends DType>(call: string, options: ConvertOptions<Type> | undefined, usual: DType): Type {
  const { dtype } = checkOptions(call, options, ["dtype"]);
  return (dtype === undefined ? usual : checkDType(call, dtype)) as Type;
}
