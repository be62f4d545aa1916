/**
 * A slot is memory that lasts from step to step and is no part of the network: an optimiser's average, the carried
 * state of a node, or dropout's generator. Their names and layouts are part of the checkpoint format.
 */

import { getOrMake } from "../../../base/cache.js";
import { ShapeError } from "../../../base/errors.js";
import { type Shape, sizeOf } from "../../../base/layout.js";
import { denseView, type View } from "../../../ops/view.js";
import type { Memory } from "../../runtime/machine/memory.js";
import { randomState } from "../../runtime/machine/weights.js";
import type { Checkpoint } from "../checkpoint.js";

export class Slots {
  readonly #memory: Memory;
  readonly #seed: number;
  readonly #views = new Map<string, View>();

  constructor(memory: Memory, seed = 0, saved: Checkpoint["slots"] = new Map()) {
    this.#memory = memory;
    this.#seed = seed;
    for (const [name, values] of saved) this.#views.set(name, memory.upload(values));
  }

  get names(): string[] {
    return [...this.#views.keys()];
  }

  /** A new slot starts as `integers`, or else as float32 zeros. */
  get(name: string, shape: Shape, integers?: Int32Array): View {
    const size = sizeOf(shape);
    const slot = getOrMake(this.#views, name, () => this.#memory.upload(integers ?? new Float32Array(size)));
    if (slot.shape[0] !== size || slot.dtype !== (integers ? "int32" : "float32")) {
      throw new ShapeError(`The run so far has ${slot.shape[0]} values of ${name}, but this step needs ${size}`);
    }
    return denseView(slot.block, shape, slot.dtype);
  }

  /** The state of dropout's generator. */
  random(): View {
    return this.get("random", [2], randomState(this.#seed));
  }

  zero(name: string): void {
    this.#memory.eager.map("copy", this.#views.get(name) as View, 0);
  }

  /** No plan that uses it may run afterwards. */
  remove(name: string): void {
    this.#memory.free(this.#views.get(name));
    this.#views.delete(name);
  }

  /** The values at the time of the call, sorted by name. */
  async read(): Promise<Checkpoint["slots"]> {
    const reads = this.names
      .sort()
      .map(async (name) => [name, await this.#memory.read(this.#views.get(name) as View)] as const);
    return new Map(await Promise.all(reads));
  }
}
