import type { Backend, BackendInfo, MemoryUsage } from "../backend/backend.js";
import type { Shape } from "../base/layout.js";
import type { View } from "../ops/view.js";
import * as create from "./create.js";
import { Device } from "./device.js";
import type { TensorData } from "./host-data.js";
import type { DTypeOptions, NormalOptions, OutOptions, TensorOptions, UniformOptions } from "./options.js";
import { runScope } from "./scope.js";
import { Tensor } from "./tensor.js";

/** A memory and the kernels that work on it. It makes tensors, and they live no longer than it does. */
export class Engine implements Disposable {
  /** The backend, kernels and threads that this engine computes with, and why. */
  readonly info: BackendInfo;
  readonly #device: Device;

  /** @internal */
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
   * `{ shape, data }` or another tensor. An int32 tensor refuses host values that it cannot hold exactly.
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

  /** The identity matrix. */
  eye(size: number, options?: DTypeOptions): Tensor {
    return this.#result(create.eye(this.#device, size, options));
  }

  /** The vector start, start + step, … that stops before `end`. By default `start` is 0 and `step` is 1. */
  arange(end: number, options?: DTypeOptions): Tensor;
  arange(start: number, end: number, options?: DTypeOptions): Tensor;
  arange(start: number, end: number, step: number, options?: DTypeOptions): Tensor;
  arange(...args: (number | DTypeOptions | undefined)[]): Tensor {
    return this.#result(create.arange(this.#device, args));
  }

  /** `count` evenly spaced values from `start` to `end`, both included. */
  linspace(start: number, end: number, count: number, options?: DTypeOptions): Tensor {
    return this.#result(create.linspace(this.#device, start, end, count, options));
  }

  /** Uniform random values, by default in [0, 1). */
  uniform(shape: Shape, options?: UniformOptions): Tensor {
    return this.#result(create.uniform(this.#device, shape, options));
  }

  /** Normal random values, by default standard. */
  normal(shape: Shape, options?: NormalOptions): Tensor {
    return this.#result(create.normal(this.#device, shape, options));
  }

  //REST

  /**
   * Runs `callback`, then disposes every tensor and packed matrix that it made, except those it returns, alone or
   * within arrays, objects, maps and sets. A returned view takes over the storage of an owner that ends here.
   * The callback must be synchronous. If it throws, all that it made is disposed.
   */
  scope<Result>(callback: () => Result): Result {
    return runScope(this.#device, callback);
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
    return options?.out ?? new Tensor(this.#device.own(view));
  }
}
