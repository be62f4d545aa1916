/**
 * Runs a list of instructions: ops, with ports between them where the caller writes an input or reads an output. The
 * ops between two ports are encoded once, as one executable. Networks and compiled functions all run this way.
 */

import type { Op } from "../ops/op.js";
import { Timeline } from "../ops/plan/arena.js";
import type { Block, View } from "../ops/view.js";
import type { Backend, Executable } from "./backend.js";
import { Placement } from "./placement.js";

/** What plans that never run at once have in common. */
export interface PlanMemory {
  readonly backend: Backend;
  /** What is to be disposed with this. Each removes itself when disposed. */
  readonly dependents: Set<{ dispose(): void }>;
  /** A block of at least `bytes`. It is the same one until it has to grow. */
  arena(bytes: number): Block;
}

/** A point at which the plan accepts values into `view`, or provides those that are there. */
export interface Port {
  readonly kind: "accept" | "provide";
  readonly view: View;
}

/** One of the two ends of a loop. The `live` blocks keep their contents from one iteration to the next. */
export interface LoopMark {
  readonly kind: "loop";
  readonly live: readonly Block[];
}

export type Instruction<P extends Port> = Op | P | LoopMark;

/** As an instruction, but with neighbouring ops joined. */
export type Stage<P extends Port> = { readonly kind: "ops"; readonly program: Op[] } | P | LoopMark;

export function isPort<P extends Port>(item: Instruction<P> | Stage<P>): item is P {
  return item.kind === "accept" || item.kind === "provide";
}

export function isOp<P extends Port>(instruction: Instruction<P>): instruction is Op {
  return !isPort(instruction) && instruction.kind !== "loop";
}

/** Each instruction is one moment. */
export function timelineOf<P extends Port>(instructions: readonly Instruction<P>[]): Timeline {
  const timeline = new Timeline();
  for (const instruction of instructions) {
    if (isOp(instruction)) timeline.run(instruction);
    else timeline.use(isPort(instruction) ? [instruction.view.block] : instruction.live);
  }
  return timeline;
}

export class Plan<P extends Port> {
  readonly stages: readonly Stage<P>[];
  readonly #memory: PlanMemory;
  readonly #placement: Placement;
  /** The arena that the stages were prepared for, and by position each one's executable or its port's real view. */
  #block: Block | undefined;
  #executables: (Executable | undefined)[] = [];
  readonly #views: View[] = [];

  /** The instructions' blocks must be scratch, constants, slots or allocated memory. */
  constructor(memory: PlanMemory, instructions: readonly Instruction<P>[]) {
    const stages: Stage<P>[] = [];
    for (const instruction of instructions) {
      const last = stages.at(-1);
      if (!isOp(instruction)) stages.push(instruction);
      else if (last?.kind === "ops") last.program.push(instruction);
      else stages.push({ kind: "ops", program: [instruction] });
    }
    this.stages = stages;
    this.#memory = memory;
    this.#placement = new Placement(memory.backend, timelineOf(instructions));
    memory.dependents.add(this);
  }

  /** Allocates all that a run needs. It encodes the ops again only if the arena has grown since. */
  prepare(): void {
    const block = this.#memory.arena(this.#placement.arenaBytes);
    if (block === this.#block) return;
    this.#unprepare();
    this.stages.forEach((stage, position) => {
      if (isPort(stage)) this.#views[position] = this.#placement.place(stage.view, block);
      else if (stage.kind === "ops") this.#executables[position] = this.#placement.prepare(stage.program, block);
    });
    this.#block = block;
  }

  /**
   * Runs the stages from `start` up to `end`. `serve` gets each port, with its view in real memory. `bindings` has the
   * view of each slot.
   */
  run(serve: (port: P, view: View) => void, start = 0, end = this.stages.length, bindings?: readonly View[]): void {
    this.prepare();
    for (let position = start; position < end; position++) {
      const stage = this.stages[position];
      if (isPort(stage)) serve(stage, this.#views[position]);
      else this.#executables[position]?.run(bindings);
    }
  }

  dispose(): void {
    this.#memory.dependents.delete(this);
    this.#unprepare();
    this.#placement.dispose();
  }

  #unprepare(): void {
    for (const executable of this.#executables) executable?.dispose();
    this.#executables = [];
    this.#block = undefined;
  }
}
