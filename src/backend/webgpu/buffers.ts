import { OutOfMemoryError } from "../../base/errors.js";
import type { Block } from "../../ops/view.js";
import type { Faults } from "./faults.js";

/** The values of `GPUBufferUsage`, which is not a global in Node. */
const USAGE = { mapRead: 0x1, copySource: 0x4, copyTarget: 0x8, uniform: 0x40, storage: 0x80 } as const;

/** What buffers are for. Free ones past `maxIdleBytes` go back to the device. */
const PURPOSES = {
  computing: { usage: USAGE.storage | USAGE.uniform | USAGE.copySource | USAGE.copyTarget, maxIdleBytes: 2 ** 28 },
  reading: { usage: USAGE.mapRead | USAGE.copyTarget, maxIdleBytes: 2 ** 26 },
} as const;

const SMALLEST_BUFFER = 256;

export interface GpuBlock extends Block {
  readonly buffer: GPUBuffer;
  /** The buffer's size, which is slow to ask it for. */
  readonly capacity: number;
}

export function bufferOf(block: Block): GPUBuffer {
  return (block as GpuBlock).buffer;
}

/** Gives each block a buffer of its own. Making one is slow, so free ones are kept, in eight sizes to an octave. */
export class BufferPool {
  readonly #device: GPUDevice;
  readonly #faults: Faults;
  readonly #largest: number;
  readonly #usage: number;
  readonly #maxIdleBytes: number;
  readonly #buffers = new Set<GPUBuffer>();
  readonly #idle = new Map<number, GPUBuffer[]>();
  #idleBytes = 0;
  #reservedBytes = 0;

  constructor(device: GPUDevice, faults: Faults, purpose: keyof typeof PURPOSES) {
    this.#device = device;
    this.#faults = faults;
    this.#largest = device.limits.maxBufferSize;
    this.#usage = PURPOSES[purpose].usage;
    this.#maxIdleBytes = PURPOSES[purpose].maxIdleBytes;
  }

  get reservedBytes(): number {
    return this.#reservedBytes;
  }

  take(bytes: number): GpuBlock {
    if (bytes > this.#largest) {
      throw new OutOfMemoryError(`Cannot allocate ${bytes} bytes: the device's limit for a buffer is ${this.#largest}`);
    }
    const step = Math.max(SMALLEST_BUFFER, 2 ** (Math.floor(Math.log2(bytes)) - 3));
    const capacity = Math.min(Math.max(1, Math.ceil(bytes / step)) * step, this.#largest);
    let buffer = this.#idle.get(capacity)?.pop();
    if (buffer) this.#idleBytes -= capacity;
    else {
      buffer = this.#faults.watch(() => this.#device.createBuffer({ size: capacity, usage: this.#usage }));
      this.#buffers.add(buffer);
      this.#reservedBytes += capacity;
    }
    return { bytes, buffer, capacity };
  }

  /** All work on the block must have been submitted. */
  give({ buffer, capacity }: GpuBlock): void {
    const alike = this.#idle.get(capacity) ?? [];
    alike.push(buffer);
    // Set anew, so that the sizes least recently freed come first.
    this.#idle.delete(capacity);
    this.#idle.set(capacity, alike);
    this.#idleBytes += capacity;

    for (const [size, buffers] of this.#idle) {
      if (this.#idleBytes <= this.#maxIdleBytes) break;
      for (const stale of buffers.splice(0, Math.ceil((this.#idleBytes - this.#maxIdleBytes) / size))) {
        stale.destroy();
        this.#buffers.delete(stale);
        this.#idleBytes -= size;
        this.#reservedBytes -= size;
      }
    }
  }

  dispose(): void {
    for (const buffer of this.#buffers) buffer.destroy();
    this.#buffers.clear();
    this.#idle.clear();
    this.#idleBytes = 0;
    this.#reservedBytes = 0;
  }
}
