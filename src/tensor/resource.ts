/// <reference lib="esnext.disposable" preserve="true" />

import type { DType } from "../base/dtype.js";
import { HANDLE, type Handle } from "./handle.js";

/** What tensors, packed weights and triangle matrices have in common: numbers in an engine's memory, held until disposed. */
export abstract class Resource implements Disposable {
  readonly #handle: Handle;

  /** Only an engine makes these. */
  constructor(handle: never);
  /** @internal */
  constructor(handle: Handle);
  constructor(handle: Handle) {
    this.#handle = handle;
  }

  /** @internal */
  get [HANDLE](): Handle {
    return this.#handle;
  }

  /** The type of the elements. */
  get dtype(): DType {
    return this.#handle.layout.dtype;
  }

  /** Whether this, the owner of its storage or its engine has been disposed. */
  get isDisposed(): boolean {
    return this.#handle.disposed;
  }

  abstract toString(): string;

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  /** Ends it. If it owns its storage, that is freed, and its views end too. Calling it again does nothing. */
  dispose(): void {
    this.#handle.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
