/** A program is built on placeholder blocks. This replaces them with a backend's real memory. */

import { bytesPerElement } from "../base/dtype.js";
import { ConstantBlock, ScratchBlock } from "../ops/builder.js";
import type { Program } from "../ops/op.js";
import { replaceViews } from "../ops/operands.js";
import { type ArenaPlan, alignedBytes, planArena, Timeline } from "../ops/plan/arena.js";
import { optimize } from "../ops/plan/optimize.js";
import { bindSlot, SlotBlock } from "../ops/plan/slot.js";
import { validateProgram } from "../ops/validate.js";
import type { Block, View } from "../ops/view.js";
import type { Backend, Executable } from "./backend.js";

/** Uploads and owns a program's constants, and gives its scratch blocks their offsets in any arena of `arenaBytes`. */
export class Placement {
  readonly #backend: Backend;
  readonly #scratch: ArenaPlan;
  readonly #constants: Block;
  readonly #constantOffsets = new Map<Block, number>();
  readonly #hasSlots: boolean;

  constructor(backend: Backend, { lifetimes }: Timeline) {
    this.#backend = backend;
    this.#hasSlots = lifetimes.some(({ block }) => block instanceof SlotBlock);
    this.#scratch = planArena(lifetimes.filter(({ block }) => block instanceof ScratchBlock));

    const constants = lifetimes.map(({ block }) => block).filter((block) => block instanceof ConstantBlock);
    this.#constants = backend.allocate(constants.reduce((bytes, block) => bytes + alignedBytes(block), 0));
    let offset = 0;
    for (const block of constants) {
      backend.write(this.#constants, offset / block.data.BYTES_PER_ELEMENT, block.data);
      this.#constantOffsets.set(block, offset);
      offset += alignedBytes(block);
    }
  }

  get arenaBytes(): number {
    return this.#scratch.bytes;
  }

  /** Views of other blocks are taken to be real already. */
  place(view: View, arena: Block): View {
    const isScratch = view.block instanceof ScratchBlock;
    const start = (isScratch ? this.#scratch.offsets : this.#constantOffsets).get(view.block);
    if (start === undefined) return view;
    const { dtype, shape, strides } = view;
    const offset = view.offset + start / bytesPerElement(dtype);
    return { block: isScratch ? arena : this.#constants, dtype, offset, shape, strides };
  }

  prepare(program: Program, arena: Block): Executable {
    // Checked before placing, while each view can still be held to the bounds of its own block.
    validateProgram(program);
    const backend = this.#backend;
    const placed = program.map((op) => replaceViews(op, (view) => this.place(view, arena)));
    if (backend.bindsSlots || !this.#hasSlots) return backend.prepare(placed);
    return {
      run: (bindings = []) => {
        for (const op of placed) backend.run(replaceViews(op, (view) => bindSlot(view, bindings)));
      },
      dispose: () => {},
    };
  }

  dispose(): void {
    this.#backend.free(this.#constants);
  }
}

/** Prepares a built program, with an arena and constants of its own that `dispose` frees. */
export function loadProgram(backend: Backend, built: Program): Executable {
  const program = optimize(built);
  const timeline = new Timeline();
  for (const op of program) timeline.run(op);
  const placement = new Placement(backend, timeline);
  let arena: Block | undefined;
  let executable: Executable | undefined;
  const dispose = () => {
    executable?.dispose();
    if (arena) backend.free(arena);
    placement.dispose();
  };
  try {
    arena = backend.allocate(placement.arenaBytes);
    executable = placement.prepare(program, arena);
    return { run: executable.run.bind(executable), dispose };
  } catch (error) {
    dispose();
    throw error;
  }
}
