/**
 * Batches single ops into few submissions, while keeping the order of calls. A write goes to the device at once, and so
 * overtakes the ops that are waiting. If they use its block, they are submitted first. To make that rare, a freed block
 * is not handed out again while a waiting op uses it.
 */

import type { TypedArray } from "../../base/dtype.js";
import type { Block } from "../../ops/view.js";
import type { Executable } from "../backend.js";
import { type BufferPool, bufferOf, type GpuBlock } from "./buffers.js";
import type { Dispatch } from "./dispatcher.js";
import type { Faults } from "./faults.js";
import { type BoundDispatch, Pipelines, WORD_BYTES } from "./pipelines.js";

/** A batch is submitted when it has this many dispatches, or holds back this much freed memory. */
const MAX_BATCH = 128;
const MAX_HELD_BYTES = 2 ** 26;

/** The value of `GPUMapMode.READ`. */
const MAP_TO_READ = 0x1;

function wholeWords(bytes: number): number {
  return Math.ceil(bytes / WORD_BYTES) * WORD_BYTES;
}

/** A device copies only whole words. */
export function stagingBytes(offset: number, into: TypedArray): number {
  return wholeWords(((offset * into.BYTES_PER_ELEMENT) % WORD_BYTES) + into.byteLength);
}

export class Queue {
  readonly #device: GPUDevice;
  readonly #faults: Faults;
  readonly #pool: BufferPool;
  readonly #pipelines: Pipelines;
  #batch: Dispatch[] = [];
  readonly #inUse = new Set<Block>();
  #held: GpuBlock[] = [];
  #heldBytes = 0;

  constructor(device: GPUDevice, faults: Faults, pool: BufferPool) {
    this.#device = device;
    this.#faults = faults;
    this.#pool = pool;
    this.#pipelines = new Pipelines(device);
  }

  add(dispatches: readonly Dispatch[]): void {
    for (const dispatch of dispatches) {
      this.#batch.push(dispatch);
      for (const { block } of dispatch.windows) this.#inUse.add(block);
      if (this.#batch.length >= MAX_BATCH) this.#submit();
    }
  }

  /** Each run is one submission, which takes the waiting batch along. */
  prepare(dispatches: readonly Dispatch[]): Executable {
    const parameters = this.#pool.take(this.#pipelines.parameterBytes(dispatches));
    const bound = this.#faults.watch(() => this.#pipelines.make(dispatches, parameters));
    return {
      run: () => this.#submit((encoder) => this.#pipelines.record(encoder, bound)),
      dispose: () => this.#pool.give(parameters),
    };
  }

  release(block: Block): void {
    const freed = block as GpuBlock;
    if (this.#inUse.has(freed)) {
      this.#held.push(freed);
      this.#heldBytes += freed.capacity;
      if (this.#heldBytes > MAX_HELD_BYTES) this.#submit();
    } else this.#pool.give(freed);
  }

  /** Bytes start at a whole word, and are padded to one. They are always the end of a block, or of a constant's own room. */
  write(block: Block, offset: number, data: TypedArray): void {
    if (this.#inUse.has(block)) this.#submit();
    // Shared memory, such as that of an engine with threads, crashes Node's WebGPU.
    let words: ArrayBufferView = data;
    if (!(data.buffer instanceof ArrayBuffer) || data.byteLength % WORD_BYTES !== 0) {
      const padded = new Uint8Array(wholeWords(data.byteLength));
      padded.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
      words = padded;
    }
    this.#faults.watch(() => this.#device.queue.writeBuffer(bufferOf(block), offset * data.BYTES_PER_ELEMENT, words));
  }

  /** By way of `staging`, a buffer for reading with room for `stagingBytes`. */
  async read(block: Block, offset: number, into: TypedArray, staging: GPUBuffer): Promise<void> {
    const [start, size] = [offset * into.BYTES_PER_ELEMENT, stagingBytes(offset, into)];
    const skipped = start % WORD_BYTES;
    this.#submit((encoder) => encoder.copyBufferToBuffer(bufferOf(block), start - skipped, staging, 0, size));
    await this.#faults.confirm(this.#faults.watch(() => staging.mapAsync(MAP_TO_READ, 0, size)));
    try {
      const mapped = new Uint8Array(staging.getMappedRange(0, size), skipped, into.byteLength);
      new Uint8Array(into.buffer, into.byteOffset).set(mapped);
    } finally {
      staging.unmap();
    }
  }

  /** Submits the batch, and after it whatever `more` records. */
  #submit(more?: (encoder: GPUCommandEncoder) => void): void {
    const batch = this.#batch;
    const parameters = batch.length > 0 ? this.#pool.take(this.#pipelines.parameterBytes(batch)) : undefined;
    this.#faults.watch(() => {
      const bound: BoundDispatch[] = parameters ? this.#pipelines.make(batch, parameters) : [];
      const encoder = this.#device.createCommandEncoder();
      this.#pipelines.record(encoder, bound);
      more?.(encoder);
      this.#device.queue.submit([encoder.finish()]);
    });
    if (parameters) this.#pool.give(parameters);
    for (const block of this.#held) this.#pool.give(block);
    this.#batch = [];
    this.#inUse.clear();
    this.#held = [];
    this.#heldBytes = 0;
  }
}
