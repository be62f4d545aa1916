/**
 * The numbers that change from step to step. A model's weights are packed once and for all, but these would go
 * stale, so whatever is derived from them is scratch of the step: it is made when first needed, as are gradients.
 */

import type { TypedArray } from "../../base/dtype.js";
import { ShapeError } from "../../base/errors.js";
import { isContiguous, type Shape, sizeOf } from "../../base/layout.js";
import { mix32 } from "../../base/random.js";
import { ProgramBuilder } from "../../ops/builder.js";
import type { Op, Program } from "../../ops/op.js";
import { isPacked } from "../../ops/packed.js";
import { replaceViews } from "../../ops/table.js";
import { denseView, type View } from "../../ops/view.js";
import { ComponentEmitter, ModelBlock, type ModelValue } from "../compiler/computation/emitter.js";
import type { Memory } from "../runtime/memory.js";
import { getOrMake, Weights, withPackedWeights } from "../runtime/weights.js";

/** What a run needs beyond its network in order to go on. The names and layouts are part of the checkpoint format. */
export type Slots = ReadonlyMap<string, Float32Array | Int32Array>;

export class Variables {
  readonly #memory: Memory;
  readonly #seed: number;
  readonly #frozen: Weights;
  readonly #homes = new Map<Float32Array, View>();
  readonly #slots = new Map<string, View>();

  constructor(memory: Memory, seed = 0, slots: Slots = new Map()) {
    this.#memory = memory;
    this.#seed = seed;
    this.#frozen = new Weights(memory);
    for (const [name, values] of slots) this.#slots.set(name, memory.upload(values));
  }

  /** Makes one of the network's arrays a variable, and gives its flat copy on the backend. */
  home(source: Float32Array): View {
    return getOrMake(this.#homes, source, () => this.#memory.upload(source));
  }

  /** Memory that lasts from step to step and goes into checkpoints. It starts as `initial`, or else as zeros. */
  slot(name: string, shape: Shape, initial?: TypedArray): View {
    const size = sizeOf(shape);
    const slot = getOrMake(this.#slots, name, () => this.#memory.upload(initial ?? new Float32Array(size)));
    if (slot.shape[0] !== size || (slot.dtype === "int32") !== initial instanceof Int32Array) {
      throw new ShapeError(`The run so far has ${slot.shape[0]} values of ${name}, but this step needs ${size}`);
    }
    return denseView(slot.block, shape, slot.dtype);
  }

  /** The state of dropout's generator. */
  random(): View {
    return this.slot("random", [2], Int32Array.of(mix32(this.#seed), 0));
  }

  slotNames(): string[] {
    return [...this.#slots.keys()];
  }

  clearSlots(prefix: string): void {
    for (const [name, view] of this.#slots) if (name.startsWith(prefix)) this.#memory.eager.map("copy", view, 0);
  }

  /** Their sizes are then free again. No program that uses them may run afterwards. */
  removeSlots(isRemoved: (name: string) => boolean): void {
    for (const [name, view] of this.#slots) {
      if (!isRemoved(name)) continue;
      this.#slots.delete(name);
      this.#memory.free(view);
    }
  }

  /** The values at the time of the call, in an order that does not depend on how the run came by them. */
  async readSlots(): Promise<Slots> {
    const { backend } = this.#memory;
    const byName = [...this.#slots].sort(([a], [b]) => (a < b ? -1 : 1));
    const reads = byName.map(async ([name, { block, dtype, shape }]) => {
      const values = dtype === "int32" ? new Int32Array(shape[0]) : new Float32Array(shape[0]);
      await backend.read(block, 0, values);
      return [name, values] as const;
    });
    return new Map(await Promise.all(reads));
  }

  /** A whole step, with real memory or scratch in place of its model blocks. */
  bind(program: Program): Program {
    const ops = new ProgramBuilder();
    const temporaries = new Map<Float32Array, Map<string, View>>();
    const temporariesOf = (source: Float32Array) => getOrMake(temporaries, source, () => new Map<string, View>());

    const locate = (value: ModelValue): View | undefined => {
      if (value.kind === "random") return this.random();
      const home = this.#homes.get(value.source);
      if (!home || value.kind === "parameter") return home;
      return getOrMake(temporariesOf(value.source), value.kind === "derived" ? value.name : GRADIENT, () => {
        if (value.kind !== "derived") return ops.map("copy", ops.scratch(home.shape), 0);
        const inner = new ComponentEmitter();
        const out = ops.scratch(value.shape);
        value.compute(inner, out);
        inner.program.forEach(emit);
        return out;
      });
    };
    const resolve = (view: View): View => {
      const value = modelValueOf(view);
      return { ...view, block: (value && locate(value))?.block ?? view.block };
    };
    const emit = (op: Op): void => {
      const source = gradientFilledBy(op);
      // The first sum into a whole gradient need not add to zeros.
      const overwrites = source && "beta" in op && !temporariesOf(source).has(GRADIENT);
      if (overwrites) temporariesOf(source).set(GRADIENT, ops.scratch([source.length]));
      ops.emit(replaceViews(overwrites ? { ...op, beta: 0 } : op, resolve));
    };
    packReusedWeights(program).forEach(emit);
    return this.#frozen.bind(ops.program);
  }
}

const GRADIENT = "gradient";

function modelValueOf({ block }: View): ModelValue | undefined {
  return block instanceof ModelBlock ? block.value : undefined;
}

function gradientFilledBy({ out }: Op): Float32Array | undefined {
  const value = modelValueOf(out);
  const fills = value?.kind === "gradient" && isContiguous(out) && sizeOf(out.shape) === value.source.length;
  return fills ? value.source : undefined;
}

/** A recurrence multiplies by one weight in every frame. A lone product does better to pack as it goes, in cache. */
function packReusedWeights(program: Program): Program {
  const users = new Map<Float32Array, Map<string, [number, Op][]>>();
  program.forEach((op, position) => {
    const packed = op.kind === "gemm" ? withPackedWeights(op) : op;
    const value = packed.kind === "gemm" && isPacked(packed.b[0]) ? modelValueOf(packed.b[0].data) : undefined;
    if (value?.kind !== "derived") return;
    const byName = getOrMake(users, value.source, () => new Map<string, [number, Op][]>());
    getOrMake(byName, value.name, () => []).push([position, packed]);
  });
  const groups = [...users.values()].flatMap((byName) => [...byName.values()]);
  const replacements = new Map(groups.filter((group) => group.length > 1).flat());
  return program.map((op, position) => replacements.get(position) ?? op);
}
