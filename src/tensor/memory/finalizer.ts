/**
 * Frees the storage of tensors that were dropped without `dispose`.
 *
 * The garbage collector sees a tensor as a few small objects, not as the megabytes that it holds, so left alone it
 * would hardly ever run. It does count `ArrayBuffer`s. So when undisposed storage piles up, we allocate a large one and
 * drop it, which starts a collection. Its pages are never touched, so it takes no physical memory.
 */

import type { Block } from "../../ops/view.js";

/** How far undisposed storage may grow between two collections. */
const GROWTH_BYTES = 2 ** 25;

/** Twice the growth in buffers at which V8 starts a collection. */
const DECOY_BYTES = 2 ** 27;

/** A collection and its finalizers take a few turns of the event loop. */
const TURNS_TO_COLLECT = 8;

interface Holder {
  readonly block: Block;
}

export class Finalizer {
  /** Registering costs more than allocating, so it waits for a microtask. Most storage is disposed by then. */
  readonly #unregistered = new Set<Holder>();
  readonly #registry: FinalizationRegistry<Block>;
  #registrationIsDue = false;
  #registeredBytes = 0;
  /** Falls only when a dropped tensor is found, so code that disposes causes no collections once it has peaked. */
  #collectAtBytes = GROWTH_BYTES;
  #turnsWanted = 0;

  constructor(free: (block: Block) => void) {
    this.#registry = new FinalizationRegistry((block) => {
      this.#registeredBytes -= block.bytes;
      this.#collectAtBytes = Math.min(this.#collectAtBytes, this.#registeredBytes + GROWTH_BYTES);
      free(block);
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
    this.#collectAtBytes = this.#registeredBytes + GROWTH_BYTES;
    this.#turnsWanted = TURNS_TO_COLLECT;
    try {
      // Passed to a call, since a minifier may drop a bare `new`.
      Reflect.construct(ArrayBuffer, [DECOY_BYTES]);
    } catch {
      // A platform collects before it refuses an allocation.
    }
  }
}
