import { ARRAY_TYPES, type DType, dtypeOf, type TypedArray } from "../../base/dtype.js";
import { DisposedError } from "../../base/errors.js";
import type { Op, Program } from "../../ops/op.js";
import type { Block } from "../../ops/view.js";
import type { Backend, BackendInfo, Executable, MemoryUsage } from "../backend.js";
import type { Allocation } from "./allocator.js";
import { encode } from "./encoders/encode.js";
import type { Heap } from "./heap.js";
import { addressOf, type LaunchWriter, type Relocation } from "./launches.js";

/** What runs launches: the kernels themselves, or a pool of threads round them. */
export interface Executor {
  run(address: number, bytes: number): void;
  stop?(): void;
}

interface Resources {
  readonly heap: Heap;
  readonly launches: LaunchWriter;
  readonly executor: Executor;
  /** The whole memory, for binding slots. */
  words?: Int32Array;
}

/** Stops the workers of an engine that is dropped without `dispose`. They would keep its memory for ever. */
const ABANDONED = new FinalizationRegistry<Executor>((executor) => executor.stop?.());

export class WasmBackend implements Backend {
  readonly info: BackendInfo;
  readonly dtypes: readonly DType[] = ["float32", "float64", "int32", "uint8"];
  readonly bindsSlots = true;
  readonly allowsShortcuts: boolean;
  /** Dropped on disposal, which is the only way to give linear memory back. */
  #resources: Resources | undefined;
  #liveBytes = 0;
  #peakBytes = 0;

  constructor(info: BackendInfo, heap: Heap, executor: Executor, launches: LaunchWriter) {
    this.info = info;
    this.allowsShortcuts = !launches.strict;
    this.#resources = { heap, executor, launches };
    if (executor.stop) ABANDONED.register(this, executor, this);
  }

  allocate(bytes: number): Block {
    const block = this.#alive().heap.allocate(bytes);
    this.#liveBytes += bytes;
    if (this.#liveBytes > this.#peakBytes) this.#peakBytes = this.#liveBytes;
    return block;
  }

  free(block: Block): void {
    if (this.#resources?.heap.free(block as Allocation)) this.#liveBytes -= block.bytes;
  }

  memory(): MemoryUsage {
    const reservedBytes = this.#resources?.heap.buffer.byteLength ?? 0;
    return { liveBytes: this.#liveBytes, peakBytes: this.#peakBytes, reservedBytes };
  }

  write(block: Block, offset: number, data: TypedArray): void {
    this.borrow(block, dtypeOf(data)).set(data, offset);
  }

  async read(block: Block, offset: number, into: TypedArray): Promise<void> {
    into.set(this.borrow(block, dtypeOf(into)).subarray(offset, offset + into.length));
  }

  borrow(block: Block, dtype: DType): TypedArray {
    const type = ARRAY_TYPES[dtype];
    const length = Math.floor(block.bytes / type.BYTES_PER_ELEMENT);
    return new type(this.#alive().heap.buffer, (block as Allocation).address, length);
  }

  run(op: Op): void {
    const { launches, executor } = this.#alive();
    try {
      encode(op, launches);
      launches.run(executor);
    } finally {
      launches.clear();
    }
  }

  prepare(program: Program): Executable {
    const { launches } = this.#alive();
    try {
      for (const op of program) encode(op, launches);
      return this.#executable(launches.save(), launches.relocations);
    } finally {
      launches.clear();
    }
  }

  dispose(): void {
    this.#resources?.executor.stop?.();
    ABANDONED.unregister(this);
    this.#resources = undefined;
    this.#liveBytes = 0;
  }

  #executable(code: Allocation, relocations: readonly Relocation[]): Executable {
    const { address, bytes } = code;
    const bySlot: (Relocation[] | undefined)[] = [];
    for (const relocation of relocations) bySlot[relocation.slot] = [];
    for (const relocation of relocations) bySlot[relocation.slot]?.push(relocation);
    // Most slots, such as those of weights, lie where they did in the last run.
    const bound = Array.from(bySlot, () => -1);
    let disposed = false;
    return {
      run: (bindings) => {
        if (disposed) throw new DisposedError("The program has been disposed");
        const resources = this.#alive();
        if (bindings) {
          // When the memory grows, an old view of it becomes empty, or stays valid if the memory is shared.
          if (!resources.words || resources.words.byteLength < address + bytes) {
            resources.words = new Int32Array(resources.heap.buffer);
          }
          const { words } = resources;
          for (let slot = 0; slot < bySlot.length; slot++) {
            const start = addressOf(bindings[slot]);
            if (start === bound[slot]) continue;
            bound[slot] = start;
            for (const { word, distance } of bySlot[slot] ?? []) words[address / 4 + word] = start + distance;
          }
        }
        resources.executor.run(address, bytes);
      },
      dispose: () => {
        disposed = true;
        this.#resources?.heap.free(code);
      },
    };
  }

  #alive(): Resources {
    if (this.#resources === undefined) throw new DisposedError("The engine has been disposed");
    return this.#resources;
  }
}
