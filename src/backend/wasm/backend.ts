import { ARRAY_TYPES, type DType, dtypeOf, type TypedArray } from "../../base/dtype.js";
import type { Op, Program } from "../../ops/op.js";
import type { Block } from "../../ops/view.js";
import type { Backend, BackendInfo, Executable, MemoryUsage } from "../backend.js";
import type { Allocation } from "./allocator.js";
import { CommandWriter } from "./commands.js";
import { ENCODERS } from "./encoders/table.js";
import type { Heap } from "./heap.js";

/** What runs commands: the kernels themselves, or a pool of threads round them. */
export interface Runner {
  run(address: number, bytes: number): void;
  stop?(): void;
}

function encode(op: Op, commands: CommandWriter): void {
  (ENCODERS[op.kind] as (op: Op, commands: CommandWriter) => void)(op, commands);
}

export class WasmBackend implements Backend {
  readonly info: BackendInfo;
  readonly dtypes: readonly DType[] = ["float32", "float64", "int32"];
  readonly #heap: Heap;
  readonly #commands: CommandWriter;
  readonly #runner: Runner;
  #liveBytes = 0;
  #peakBytes = 0;

  constructor(info: BackendInfo, heap: Heap, runner: Runner) {
    this.info = info;
    this.#heap = heap;
    this.#commands = new CommandWriter(heap);
    this.#runner = runner;
  }

  allocate(bytes: number): Block {
    const block = this.#heap.allocate(bytes);
    this.#liveBytes += bytes;
    if (this.#liveBytes > this.#peakBytes) this.#peakBytes = this.#liveBytes;
    return block;
  }

  free(block: Block): void {
    if (this.#heap.free(block as Allocation)) this.#liveBytes -= block.bytes;
  }

  memory(): MemoryUsage {
    return { liveBytes: this.#liveBytes, peakBytes: this.#peakBytes, reservedBytes: this.#heap.buffer.byteLength };
  }

  write(block: Block, offset: number, data: TypedArray): void {
    this.borrow(block, dtypeOf(data)).set(data, offset);
  }

  async read(block: Block, offset: number, into: TypedArray): Promise<void> {
    into.set(this.borrow(block, dtypeOf(into)).subarray(offset, offset + into.length));
  }

  borrow(block: Block, dtype: DType): TypedArray {
    const type = ARRAY_TYPES[dtype];
    return new type(this.#heap.buffer, (block as Allocation).address, Math.floor(block.bytes / type.BYTES_PER_ELEMENT));
  }

  run(op: Op): void {
    const commands = this.#commands;
    try {
      encode(op, commands);
      this.#runner.run(commands.start, commands.finish());
    } finally {
      commands.clear();
    }
  }

  prepare(program: Program): Executable {
    const commands = this.#commands;
    try {
      for (const op of program) encode(op, commands);
      const code = this.#heap.allocate(commands.finish());
      this.#heap.copy(code.address, commands.start, code.bytes);
      return { run: () => this.#runner.run(code.address, code.bytes), dispose: () => void this.#heap.free(code) };
    } finally {
      commands.clear();
    }
  }

  dispose(): void {
    this.#runner.stop?.();
    this.#liveBytes = 0;
  }
}
