import type { Backend, BackendInfo, MemoryUsage } from "../backend/backend.js";
import { checkArray } from "../base/checks.js";
import type { Shape } from "../base/layout.js";
import type { View } from "../ops/view.js";
import { type GradientFunction, stopGradient, valueAndGrad } from "./grad/value-and-grad.js";
import { Device } from "./memory/device.js";
import { keep, runScope } from "./memory/scope.js";
import { checkTensor, own } from "./memory/storage-ref.js";
import { meshgrid } from "./methods/arranging/copies.js";
import * as create from "./methods/create.js";
import { einsum, tensordot } from "./methods/einsum.js";
import { inputOf, where } from "./methods/elementwise.js";
import type { TensorData } from "./methods/host-data.js";
import { join } from "./methods/join.js";
import type {
  AxisOptions,
  DTypeOptions,
  IntegersOptions,
  LinspaceOptions,
  MeshgridOptions,
  NormalOptions,
  OffsetOptions,
  SeedOptions,
  TensordotOptions,
  TensorOptions,
  UniformOptions,
} from "./methods/options.js";
import * as random from "./methods/random.js";
import { broadcastShape } from "./methods/views.js";
import { type Operand, type OutOptions, resultOf, type Tensor } from "./tensor.js";
import { type CompiledFunction, type CompileOptions, compile } from "./trace/compile.js";
import { packTriangle, TriangleMatrix } from "./triangle-matrix.js";

/** A memory and the kernels that work on it, from `createEngine`. It makes tensors, which live no longer than it does. */
export class Engine implements Disposable {
  /** The backend, kernels and threads that this engine computes with, and why. */
  readonly info: BackendInfo;
  readonly #device: Device;

  /** `createEngine` makes one. */
  constructor(backend: never);
  /** @internal */
  constructor(backend: Backend);
  constructor(backend: Backend) {
    this.info = backend.info;
    this.#device = new Device(backend);
  }

  /** @internal */
  get device(): Device {
    return this.#device;
  }

  /**
   * A tensor with a copy of `data`: a number, nested arrays, a typed array, `{ rows, cols, data }`,
   * `{ shape, data }`, the parsed JSON of a tensor, or another tensor. An `ImageData` becomes uint8,
   * of shape [height, width, channels]. An int32 or uint8 tensor refuses host values that it cannot hold exactly.
   */
  tensor(data: TensorData | Tensor, options?: TensorOptions): Tensor {
    return this.#result(create.fromData(this.#device, data, options));
  }

  /** A tensor whose contents are undefined. */
  empty(shape: Shape, options?: DTypeOptions): Tensor {
    return this.#result(create.empty(this.#device, shape, options));
  }

  /** A tensor full of 0. */
  zeros(shape: Shape, options?: DTypeOptions): Tensor {
    return this.#result(create.full(this.#device, "zeros", shape, 0, options));
  }

  /** A tensor full of 1. */
  ones(shape: Shape, options?: DTypeOptions): Tensor {
    return this.#result(create.full(this.#device, "ones", shape, 1, options));
  }

  /** A tensor full of `value`. */
  full(shape: Shape, value: number, options?: DTypeOptions): Tensor {
    return this.#result(create.full(this.#device, "full", shape, value, options));
  }

  /** As `empty`, with the shape of `tensor`, and by default its dtype. */
  emptyLike(tensor: Tensor, options?: DTypeOptions): Tensor {
    return this.#result(create.like(this.#device, "emptyLike", tensor, options));
  }

  /** As `zeros`, with the shape of `tensor`, and by default its dtype. */
  zerosLike(tensor: Tensor, options?: DTypeOptions): Tensor {
    return this.#result(create.like(this.#device, "zerosLike", tensor, options, 0));
  }

  /** As `ones`, with the shape of `tensor`, and by default its dtype. */
  onesLike(tensor: Tensor, options?: DTypeOptions): Tensor {
    return this.#result(create.like(this.#device, "onesLike", tensor, options, 1));
  }

  /** As `full`, with the shape of `tensor`, and by default its dtype. */
  fullLike(tensor: Tensor, value: number, options?: DTypeOptions): Tensor {
    return this.#result(create.like(this.#device, "fullLike", tensor, options, value));
  }

  /** The identity matrix; or, with an `offset`, ones on another diagonal. */
  eye(size: number, options?: DTypeOptions & OffsetOptions): Tensor;
  /** A matrix with ones on a diagonal, and zeros elsewhere. */
  eye(rows: number, cols: number, options?: DTypeOptions & OffsetOptions): Tensor;
  eye(rows: number, cols?: unknown, options?: DTypeOptions & OffsetOptions): Tensor {
    return this.#result(create.eye(this.#device, rows, cols, options));
  }

  /** The vector 0, 1, 2, … that stops before `end`. */
  arange(end: number, options?: DTypeOptions): Tensor;
  /** The vector start, start + 1, … that stops before `end`. */
  arange(start: number, end: number, options?: DTypeOptions): Tensor;
  /** The vector start, start + step, … that stops before `end`. The step may be negative. */
  arange(start: number, end: number, step: number, options?: DTypeOptions): Tensor;
  arange(...args: (number | DTypeOptions | undefined)[]): Tensor {
    return this.#result(create.arange(this.#device, args));
  }

  /** `count` evenly spaced values from `start` to `end`, by default with both included. */
  linspace(start: number, end: number, count: number, options?: LinspaceOptions): Tensor {
    return this.#result(create.linspace(this.#device, start, end, count, options));
  }

  /** Uniform random values, by default in [0, 1). */
  uniform(shape: Shape, options?: UniformOptions): Tensor {
    return this.#random(random.uniform, shape, options);
  }

  /** Normal random values, by default standard. */
  normal(shape: Shape, options?: NormalOptions): Tensor {
    return this.#random(random.normal, shape, options);
  }

  /** Uniform random int32 values, from `low` to `high` − 1. */
  integers(shape: Shape, options: IntegersOptions): Tensor {
    return this.#random(random.integers, shape, options);
  }

  /** The int32 values 0 to `count` − 1 in random order. To shuffle a tensor, `take` them. */
  permutation(count: number, options?: SeedOptions): Tensor {
    return this.#random(random.permutation, count, options);
  }

  /**
   * A random position along `axis`, by default the last, for each row of `logits`, with the probabilities of their
   * `softmax`. The result is int32, without that axis. A logit of −∞ is never drawn. For several draws, `expand` them.
   */
  categorical(logits: Tensor, options?: AxisOptions & SeedOptions): Tensor {
    return this.#result(random.categorical(this.#device, checkTensor(this.#device, "categorical", logits), options));
  }

  /** The tensors end to end along `axis`, 0 by default. Their other lengths must agree. */
  concat(tensors: readonly Tensor[], options?: AxisOptions & OutOptions): Tensor {
    return this.#result(join(this.#device, "concat", tensors, options), options);
  }

  /** Tensors of one shape side by side along a new `axis`, 0 by default. */
  stack(tensors: readonly Tensor[], options?: AxisOptions & OutOptions): Tensor {
    return this.#result(join(this.#device, "stack", tensors, options), options);
  }

  /** The tensors one below another. A vector counts as a row. */
  vstack(tensors: readonly Tensor[], options?: OutOptions): Tensor {
    return this.#result(join(this.#device, "vstack", tensors, options), options);
  }

  /** The tensors from left to right: vectors end to end, and all else along axis 1. */
  hstack(tensors: readonly Tensor[], options?: OutOptions): Tensor {
    return this.#result(join(this.#device, "hstack", tensors, options), options);
  }

  /** The coordinates of each point of the grid that the vectors span: one new tensor for each vector. */
  meshgrid(vectors: readonly Tensor[], options?: MeshgridOptions): Tensor[] {
    return meshgrid(this.#device, vectors, options).map((view) => this.#result(view));
  }

  /** A view of each tensor, expanded to the shape that they all broadcast to. */
  broadcastArrays(tensors: readonly Tensor[]): Tensor[] {
    const call = "broadcastArrays";
    const views = Array.from(checkArray(`${call}: the tensors`, tensors), (each) =>
      checkTensor(this.#device, call, each),
    );
    const shapes = views.map(({ shape }) => shape);
    const shape = broadcastShape(call, shapes);
    return tensors.map((tensor) => tensor.expand(shape));
  }

  /**
   * Einstein summation, as in NumPy: `engine.einsum("bij,bjk->bik", a, b)`. A letter names an axis, and "..." any others.
   * Letters that the result lacks are summed over. Without "->", the result has those that occur once, in alphabetical order.
   */
  einsum(subscripts: string, ...operands: Tensor[] | [...Tensor[], OutOptions]): Tensor {
    const [result, options] = einsum(this.#device, subscripts, operands);
    return this.#result(result, options as OutOptions);
  }

  /** The sum of products over pairs of axes. The result has the other axes of `a`, and then those of `b`. */
  tensordot(a: Tensor, b: Tensor, options?: TensordotOptions & OutOptions): Tensor {
    return this.#result(tensordot(this.#device, checkTensor(this.#device, "tensordot", a), b, options), options);
  }

  /** `ifTrue` where `condition` is not 0, and `ifFalse` elsewhere. All three broadcast. */
  where(condition: Tensor, ifTrue: Operand, ifFalse: Operand, options?: OutOptions): Tensor {
    const device = this.#device;
    const [a, b] = [ifTrue, ifFalse].map((operand) => inputOf(device, "where", operand));
    return this.#result(where(device, checkTensor(device, "where", condition), a, b, options), options);
  }

  /** A packed symmetric matrix, copied from the lower triangle of a square one or from a vector of its rows. */
  symmetric(source: Tensor): TriangleMatrix {
    return this.#triangle("symmetric", source);
  }

  /** A packed lower triangular matrix, copied from the lower triangle of a square one or from a vector of its rows. */
  triangular(source: Tensor): TriangleMatrix {
    return this.#triangle("triangular", source);
  }

  /**
   * Runs `callback`, then disposes every tensor and matrix that it made, except those it returns, alone or
   * within arrays, objects, maps and sets. A returned view takes over the storage of an owner that ends here.
   * The callback must be synchronous. If it throws, all that it made is disposed. `keep` exempts a tensor either way.
   */
  scope<Result>(callback: () => Result): Result {
    return runScope(this.#device, callback);
  }

  /**
   * A faster function with the results of `fn`. The first call with each set of shapes records the ops of `fn` and fuses
   * them. Later calls run that program, and not `fn`, on the present values of the arguments and of the tensors that
   * `fn` closes over. `fn` may write into either, but cannot read a tensor's values on the host.
   */
  compile<Args extends unknown[], Result>(
    fn: (...args: Args) => Result,
    options?: CompileOptions,
  ): CompiledFunction<Args, Result> {
    return compile(this.#device, fn, options);
  }

  /**
   * A function that returns `{ value, grad }`: what `fn` returns, a tensor of one element, and its gradient with respect
   * to the first argument. That is a float tensor, or arrays, objects and maps of them, and `grad` is shaped as it is.
   * If `fn` returns an object with a `value`, its other properties are passed on. Each call traces `fn`, which therefore
   * cannot read a tensor's values on the host; `compile` the result to trace only once.
   */
  valueAndGrad<Args extends [unknown, ...unknown[]], Result extends Tensor | { value: Tensor }>(
    fn: (...args: Args) => Result,
  ): GradientFunction<Args, Result> {
    return valueAndGrad(this.#device, fn);
  }

  /** A copy of `tensor` that `valueAndGrad` takes as a constant. */
  stopGradient(tensor: Tensor): Tensor {
    return this.#result(stopGradient(this.#device, checkTensor(this.#device, "stopGradient", tensor)));
  }

  /** Exempts a tensor, or all those within an array or object, from every running `scope`, and returns it. */
  keep<Value extends object>(value: Value): Value {
    keep(this.#device, value);
    return value;
  }

  /** How much memory is in use. */
  memory(): MemoryUsage {
    return this.#device.backend.memory();
  }

  /** Frees all memory and stops any threads. Calling it again does nothing. */
  dispose(): void {
    this.#device.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #result(view: View, options?: OutOptions): Tensor {
    return resultOf(this.#device, view, options);
  }

  #random<Size, Options extends SeedOptions | undefined>(
    maker: (device: Device, size: Size, options: Options) => View,
    size: Size,
    options: Options,
  ): Tensor {
    // A compiled function draws again later, when the caller may have changed these.
    const lengths = Array.isArray(size) ? (size.slice() as Size) : size;
    const settings = options?.constructor === Object ? { ...options } : options;
    return this.#result(random.draw(this.#device, options?.seed, () => maker(this.#device, lengths, settings)));
  }

  #triangle(kind: TriangleMatrix["kind"], source: Tensor): TriangleMatrix {
    const device = this.#device;
    return new TriangleMatrix(
      own(device, packTriangle(device, kind, checkTensor(device, kind, source)), "triangle matrix"),
      kind,
    );
  }
}
