/** Runs each op's reference loops: the judge in tests, the baseline in benchmarks, and the fallback without SIMD. */

import { type DType, dtypeOf, type TypedArray } from "../../base/dtype.js";
import { OutOfMemoryError } from "../../base/errors.js";
import type { Op, Program } from "../../ops/op.js";
import { elementsOf, HostBlock } from "../../ops/reference/host-block.js";
import type { Block } from "../../ops/view.js";
import type { Backend, BackendInfo, Executable, MemoryUsage } from "../backend.js";
import { runReference } from "./kernels/index.js";

export interface JsBackendOptions {
  /** The most that live blocks may take together. By default, whatever the platform gives. */
  readonly maxMemoryBytes?: number;
}

/** A backend that needs nothing but JavaScript. */
export function createJsBackend({ maxMemoryBytes = Infinity }: JsBackendOptions = {}): Backend {
  return new JsBackend(maxMemoryBytes);
}

class JsBackend implements Backend {
  readonly info: BackendInfo = { backend: "js", kernels: "scalar", threads: 1, reasons: [] };
  readonly dtypes: readonly DType[] = ["float32", "float64", "int32", "uint8"];
  readonly #maxBytes: number;
  readonly #blocks = new Set<HostBlock>();
  #liveBytes = 0;
  #peakBytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  allocate(bytes: number): Block {
    if (this.#liveBytes + bytes > this.#maxBytes) {
      throw new OutOfMemoryError(
        `Cannot allocate ${bytes} bytes: ${this.#liveBytes} are in use, and the limit is ${this.#maxBytes}`,
      );
    }
    let block: HostBlock;
    try {
      block = new HostBlock(bytes);
    } catch (cause) {
      throw new OutOfMemoryError(`Cannot allocate ${bytes} bytes: the platform refused`, { cause });
    }
    this.#blocks.add(block);
    this.#liveBytes += bytes;
    this.#peakBytes = Math.max(this.#peakBytes, this.#liveBytes);
    return block;
  }

  free(block: Block): void {
    if (!(block instanceof HostBlock && this.#blocks.delete(block))) return;
    this.#liveBytes -= block.bytes;
    block.release();
  }

  memory(): MemoryUsage {
    return { liveBytes: this.#liveBytes, peakBytes: this.#peakBytes, reservedBytes: this.#liveBytes };
  }

  write(block: Block, offset: number, data: TypedArray): void {
    this.borrow(block, dtypeOf(data)).set(data, offset);
  }

  async read(block: Block, offset: number, into: TypedArray): Promise<void> {
    into.set(this.borrow(block, dtypeOf(into)).subarray(offset, offset + into.length));
  }

  borrow(block: Block, dtype: DType): TypedArray {
    return elementsOf({ block, dtype });
  }

  run(op: Op): void {
    runReference(op);
  }

  prepare(program: Program): Executable {
    return {
      run: () => {
        for (const op of program) this.run(op);
      },
      dispose: () => {},
    };
  }

  dispose(): void {
    for (const block of this.#blocks) this.free(block);
  }
}
