/** Ops as compute shaders. Data stays on the device, and only `read` waits for it. */

import type { DType, TypedArray } from "../../base/dtype.js";
import { OutOfMemoryError, UnsupportedError } from "../../base/errors.js";
import { indexError } from "../../ops/defs/check-indexes.js";
import type { FACTORIZATIONS } from "../../ops/defs/linalg/index.js";
import type { KernelTable, Op, OpKind, Program } from "../../ops/op.js";
import { isEmpty } from "../../ops/operands.js";
import { type Block, denseView, type View } from "../../ops/view.js";
import type { Backend, BackendInfo, Executable, MemoryUsage } from "../backend.js";
import { BufferPool } from "./buffers.js";
import { type Dispatch, Dispatcher } from "./dispatcher.js";
import { Faults } from "./faults.js";
import { checkIndexes } from "./kernels/check-indexes.js";
import { depthwise } from "./kernels/depthwise.js";
import { fft } from "./kernels/fft.js";
import { gemm } from "./kernels/gemm/gemm.js";
import { pack } from "./kernels/gemm/pack.js";
import { lstm } from "./kernels/lstm.js";
import { map } from "./kernels/map.js";
import { reduce } from "./kernels/reduce.js";
import { addRowsMulti, copyRows } from "./kernels/rows.js";
import { scan } from "./kernels/scan.js";
import { scatterRows } from "./kernels/scatter-rows.js";
import { softmax } from "./kernels/softmax.js";
import { searchSorted, sort, topk } from "./kernels/sort.js";
import { uniform } from "./kernels/uniform.js";
import { WORD_BYTES } from "./pipelines.js";
import { Queue, stagingBytes } from "./queue.js";
import type { BindingLimits } from "./windows.js";

/** `normal` needs float64, so for a GPU the host draws those values. */
type GpuKind = Exclude<OpKind, keyof typeof FACTORIZATIONS | "normal">;

const KERNELS: KernelTable<Dispatcher, GpuKind> = {
  map,
  reduce,
  gemm,
  pack,
  softmax,
  scan,
  topk,
  sort,
  searchSorted,
  scatterRows,
  copyRows,
  addRowsMulti,
  checkIndexes,
  lstm,
  lstmGradient: lstm,
  uniform,
  fft,
  depthwise,
};

export interface DeviceSetup {
  readonly device: GPUDevice;
  /** Whether to destroy the device at the end. */
  readonly ownsDevice: boolean;
  readonly info: BackendInfo;
  readonly maxMemoryBytes: number;
  readonly strict: boolean;
}

export class WebGpuBackend implements Backend {
  readonly info: BackendInfo;
  readonly dtypes: readonly DType[] = ["float32", "int32", "uint8"];
  readonly #setup: DeviceSetup;
  readonly #limits: BindingLimits;
  readonly #faults: Faults;
  readonly #pool: BufferPool;
  readonly #stagingPool: BufferPool;
  readonly #queue: Queue;
  readonly #blocks = new Set<Block>();
  readonly #executables = new Set<Executable>();
  readonly #reads = new Set<Promise<void>>();
  #workspace: Block | undefined;
  #badIndex: View | undefined;
  #liveBytes = 0;
  #peakBytes = 0;

  constructor(setup: DeviceSetup) {
    const { device } = setup;
    this.info = setup.info;
    this.#setup = setup;
    this.#limits = {
      alignment: device.limits.minStorageBufferOffsetAlignment / WORD_BYTES,
      length: Math.floor(device.limits.maxStorageBufferBindingSize / WORD_BYTES),
    };
    this.#faults = new Faults(device);
    this.#pool = new BufferPool(device, this.#faults, "computing");
    this.#stagingPool = new BufferPool(device, this.#faults, "reading");
    this.#queue = new Queue(device, this.#faults, this.#pool);
  }

  allocate(bytes: number): Block {
    this.#faults.check();
    const room = this.#setup.maxMemoryBytes - this.#liveBytes;
    if (bytes > room) throw new OutOfMemoryError(`Cannot allocate ${bytes} bytes: maxMemoryBytes leaves ${room}`);
    const block = this.#pool.take(bytes);
    this.#blocks.add(block);
    this.#liveBytes += bytes;
    this.#peakBytes = Math.max(this.#peakBytes, this.#liveBytes);
    return block;
  }

  free(block: Block): void {
    if (!this.#blocks.delete(block)) return;
    this.#liveBytes -= block.bytes;
    this.#queue.release(block);
  }

  memory(): MemoryUsage {
    const reservedBytes = this.#pool.reservedBytes + this.#stagingPool.reservedBytes;
    return { liveBytes: this.#liveBytes, peakBytes: this.#peakBytes, reservedBytes };
  }

  write(block: Block, offset: number, data: TypedArray): void {
    this.#faults.check();
    if (data.length > 0) this.#queue.write(block, offset, data);
  }

  async read(block: Block, offset: number, into: TypedArray): Promise<void> {
    await Promise.all([this.#read(block, offset, into), this.#badIndex && this.#reportBadIndex(this.#badIndex.block)]);
  }

  /** Throws if `checkIndexes` has failed since the last read. */
  async #reportBadIndex(block: Block): Promise<void> {
    const record = new Int32Array(4);
    const reading = this.#read(block, 0, record);
    this.write(block, 0, new Int32Array(4));
    await reading;
    const [found, index, lowest, limit] = record;
    if (found) throw indexError(index, lowest, limit);
  }

  #badIndexRecord(): View {
    if (!this.#badIndex) {
      this.#badIndex = denseView(this.#pool.take(4 * WORD_BYTES), [4], "int32");
      this.write(this.#badIndex.block, 0, new Int32Array(4));
    }
    return this.#badIndex;
  }

  async #read(block: Block, offset: number, into: TypedArray): Promise<void> {
    this.#faults.check();
    if (into.length === 0) return;
    const staging = this.#stagingPool.take(stagingBytes(offset, into));
    const reading = this.#queue.read(block, offset, into, staging.buffer).finally(() => {
      this.#stagingPool.give(staging);
      this.#reads.delete(reading);
    });
    this.#reads.add(reading);
    await reading;
  }

  run(op: Op): void {
    const { freeScratch } = this.#dispatch([op], (dispatches) => this.#queue.add(dispatches));
    freeScratch();
  }

  prepare(program: Program): Executable {
    const { result: prepared, freeScratch } = this.#dispatch(program, (dispatches) => this.#queue.prepare(dispatches));
    this.#executables.add(prepared);
    return {
      run: () => {
        this.#faults.check();
        prepared.run();
      },
      dispose: () => {
        if (!this.#executables.delete(prepared)) return;
        prepared.dispose();
        freeScratch();
      },
    };
  }

  dispose(): void {
    this.#blocks.clear();
    this.#executables.clear();
    this.#liveBytes = 0;
    this.#pool.dispose();
    // Reads that have begun still get their values.
    Promise.allSettled(this.#reads).then(() => {
      this.#stagingPool.dispose();
      if (this.#setup.ownsDevice) this.#setup.device.destroy();
    });
  }

  /** Hands the dispatches of a program to `use`. Their working memory lasts until `freeScratch`, or a throw. */
  #dispatch<Result>(
    program: Program,
    use: (dispatches: Dispatch[]) => Result,
  ): { result: Result; freeScratch(): void } {
    this.#faults.check();
    const dispatcher = new Dispatcher({
      limits: this.#limits,
      strict: this.#setup.strict,
      allocate: (bytes) => this.#pool.take(bytes),
      badIndex: () => this.#badIndexRecord(),
      workspace: (bytes) => (this.#workspace ??= this.#pool.take(bytes)),
    });
    const freeScratch = () => {
      for (const block of dispatcher.scratchBlocks) this.#queue.release(block);
    };
    try {
      for (const op of program) {
        if (!(op.kind in KERNELS)) throw new UnsupportedError(`The webgpu backend has no ${op.kind}`);
        if (!isEmpty(op)) (KERNELS[op.kind as GpuKind] as (op: Op, dispatcher: Dispatcher) => void)(op, dispatcher);
      }
      return { result: use(dispatcher.dispatches), freeScratch };
    } catch (error) {
      freeScratch();
      throw error;
    }
  }
}
