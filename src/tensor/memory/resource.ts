/// <reference lib="esnext.disposable" preserve="true" />

import type { DType } from "../../base/dtype.js";
import { REF, type StorageRef } from "./storage-ref.js";

const UNCLONEABLE = Symbol("A tensor lives in its engine. Send `await tensor.toHostArray()` instead");

/** What tensors, packed weights and triangle matrices have in common: numbers in an engine's memory, held until disposed. */
export abstract class Resource implements Disposable {
  readonly #ref: StorageRef;
  /**
   * `postMessage` and `structuredClone` would copy none of the numbers. A symbol makes them throw, and show its text.
   * @internal
   */
  readonly uncloneable = UNCLONEABLE;

  /** Only an engine makes these. */
  constructor(ref: never);
  /** @internal */
  constructor(ref: StorageRef);
  constructor(ref: StorageRef) {
    this.#ref = ref;
  }

  /** @internal */
  get [REF](): StorageRef {
    return this.#ref;
  }

  /** The type of the elements. */
  get dtype(): DType {
    return this.#ref.layout.dtype;
  }

  /** Whether this, the owner of its storage or its engine has been disposed. */
  get isDisposed(): boolean {
    return this.#ref.disposed;
  }

  abstract toString(): string;

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  /** Ends it. If it owns its storage, that is freed, and its views end too. Calling it again does nothing. */
  dispose(): void {
    this.#ref.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
