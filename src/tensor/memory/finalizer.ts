/**
 * Frees the storage of tensors that were dropped without `dispose`.
 *
 * The garbage collector sees a tensor as a few small objects, not as the megabytes that it holds, so left alone it
 * would hardly ever run. It does count `ArrayBuffer`s. So when undisposed storage piles up, we allocate large decoy
 * buffers and drop them, which starts a collection. Their pages are never touched, so they take no physical memory.
 */

import type { Backend } from "../../backend/backend.js";
import type { Block } from "../../ops/view.js";

/** How far undisposed storage may grow between two collections. */
const GROWTH_BYTES = 2 ** 25;

/**
 * Chromium collects once the buffers that have survived minor collections outweigh the engine's memory. Each decoy
 * causes a minor collection, so several are held at once, and each is about as large as that memory.
 */
const DECOYS = 4;
const LEAST_DECOY_BYTES = 2 ** 27;
const GREATEST_DECOY_BYTES = 2 ** 30;

/** A collection and its finalizers take a few turns of the event loop. */
const TURNS_TO_COLLECT = 8;

interface Holder {
  readonly block: Block;
}

export class Finalizer {
  /** Registering costs more than allocating, so it waits for a microtask. Most storage is disposed by then. */
  readonly #unregistered = new Set<Holder>();
  readonly #registry: FinalizationRegistry<Block>;
  readonly #backend: () => Backend | undefined;
  #registrationIsDue = false;
  #registeredBytes = 0;
  /** Only a finalizer lowers this. So code that disposes its tensors causes no collections after its peak. */
  #collectAtBytes = GROWTH_BYTES;
  #turnsWanted = 0;

  /** `backend` gives undefined once the engine is disposed. */
  constructor(backend: () => Backend | undefined) {
    this.#backend = backend;
    this.#registry = new FinalizationRegistry((block) => {
      this.#registeredBytes -= block.bytes;
      this.#collectAtBytes = Math.min(this.#collectAtBytes, this.#registeredBytes + GROWTH_BYTES);
      backend()?.free(block);
    });
  }

  /** How many blocks the running synchronous code has allocated and not freed. */
  get recentCount(): number {
    return this.#unregistered.size;
  }

  /** Frees the block once `holder` is unreachable. */
  watch(holder: Holder): void {
    this.#unregistered.add(holder);
    if (this.#registrationIsDue) return;
    this.#registrationIsDue = true;
    Promise.resolve().then(() => this.#register());
  }

  unwatch(holder: Holder): void {
    if (!this.#unregistered.delete(holder) && this.#registry.unregister(holder)) {
      this.#registeredBytes -= holder.block.bytes;
    }
  }

  /** Waits for the event loop if a collection is under way. Finalizers never run in a loop that awaits only microtasks. */
  async yieldIfCollecting(): Promise<void> {
    if (this.#turnsWanted === 0) return;
    this.#turnsWanted--;
    await new Promise((resolve) => setTimeout(resolve));
  }

  #register(): void {
    for (const holder of this.#unregistered) {
      this.#registry.register(holder, holder.block, holder);
      this.#registeredBytes += holder.block.bytes;
    }
    this.#unregistered.clear();
    this.#registrationIsDue = false;
    if (this.#registeredBytes > this.#collectAtBytes) this.#startCollection();
  }

  #startCollection(): void {
    const reservedBytes = this.#backend()?.memory().reservedBytes;
    if (reservedBytes === undefined) return;
    // Collections grow rarer while they find nothing, as when much data is being loaded.
    this.#collectAtBytes = this.#registeredBytes + Math.max(GROWTH_BYTES, this.#registeredBytes / 8);
    this.#turnsWanted = TURNS_TO_COLLECT;
    const bytes = Math.min(Math.max(reservedBytes, LEAST_DECOY_BYTES), GREATEST_DECOY_BYTES);
    try {
      Array.from({ length: DECOYS }, () => new ArrayBuffer(bytes));
    } catch {
      // A platform collects before it refuses an allocation.
    }
  }
}
