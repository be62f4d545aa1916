/**
 * Makes one plan of a whole step. The compiler gives the network's forward and backward passes, with ports where rows
 * and derivatives go in and out. Here each of those ports is replaced by ops: the embedding, the carried state or the
 * loss. The update follows. All that is left for the host to do is to write the batch, before the first op.
 */

import { type Instruction, isOp, isPort, Plan } from "../../backend/plan.js";
import { Cache } from "../../base/cache.js";
import { narrow } from "../../base/layout.js";
import { ProgramBuilder } from "../../ops/builder.js";
import type { View } from "../../ops/view.js";
import { Compiler } from "../compiler/compiler.js";
import type { ComponentEmitter } from "../compiler/computation/emitter.js";
import type { Component } from "../components/core/component.js";
import { FEATURES, IVECTOR } from "../model/network.js";
import { lowerComputation, type NodePort } from "../runtime/machine/lower.js";
import type { Memory } from "../runtime/machine/memory.js";
import { Weights } from "../runtime/machine/weights.js";
import { type Batch, BatchEmitter, type BatchPort, type BatchShape } from "./task/batch.js";
import type { LossContext } from "./task/loss.js";
import type { Task } from "./task/task.js";
import { undoUnless } from "./update/divergence.js";
import type { Gradient } from "./update/rule.js";
import { Slots } from "./update/slots.js";

/** How many shapes of batch keep their plans. */
const MAX_SHAPES = 32;

/** Starts the names of the slots that hold carried state. */
const STATE = "state of ";

/** What a step does besides running the network. */
export interface StepRecipe {
  /** Emits what is done with the network's output. */
  useOutput(context: Omit<LossContext, "mean">): void;
  /** Absent if the step only runs forward, in test mode. */
  readonly training?: {
    /** To be used in place of the network's components of the same names. */
    readonly components: readonly Component[];
    /** The names of the components that learn. */
    readonly trainable: readonly string[];
    /** What those components change in the forward pass. */
    readonly statistics: readonly View[];
    /** `changed` is all that the forward pass has changed. Gives the scalar that says whether the step is accepted. */
    update(ops: ComponentEmitter, embeddingGradient: Gradient | undefined, changed: readonly View[]): View;
  };
}

/** Runs batches by one recipe, with a plan for each shape that it meets. */
export class StepPlans {
  readonly #memory: Memory;
  readonly #task: Task;
  readonly #recipe: StepRecipe;
  readonly #slots: Slots;
  readonly #weights: Weights;
  readonly #plans = new Cache<Plan<BatchPort>>(MAX_SHAPES, (plan) => plan.dispose());
  /** How many sequences the last batch had, and whether they have been ended since. */
  #sequences = 0;
  #ended = false;
  #runs = 0;

  constructor(
    memory: Memory,
    task: Task,
    recipe: StepRecipe,
    slots = new Slots(memory),
    weights = new Weights(memory),
  ) {
    this.#memory = memory;
    this.#task = task;
    this.#recipe = recipe;
    this.#slots = slots;
    this.#weights = weights;
  }

  /** Gives a function to call if the step diverged. It removes the slots that the step made, as if it had never run. */
  run(batch: Batch): () => void {
    const { backend } = this.#memory;
    const shape = this.#task.shapeOf(batch);
    if (this.#ended && shape.sequences !== this.#sequences) {
      // The state has rows for each sequence.
      this.#removeSlots(this.#stateSlots);
      this.#sequences = 0;
    }
    const before = { slots: this.#slots.names, sequences: this.#sequences, ended: this.#ended };
    const key = `${shape.sequences} ${shape.inputFrames} ${shape.outputFrames} ${shape.masked}`;
    const plan = this.#plans.get(key, () => new Plan(this.#memory, this.#weights.bind(this.#instructions(shape))));
    plan.run((port, { block, offset }) => backend.write(block, offset, port.values(batch)));
    this.#sequences = shape.sequences;
    this.#ended = false;
    const run = ++this.#runs;
    return () => {
      if (run !== this.#runs || this.#memory.disposed) return;
      this.#removeSlots(this.#slots.names.filter((name) => !before.slots.includes(name)));
      this.#sequences = before.sequences;
      this.#ended ||= before.ended;
    };
  }

  resetState(): void {
    this.#memory.checkAlive();
    for (const name of this.#stateSlots) this.#slots.zero(name);
    this.#ended = this.#task.carryState;
  }

  get #stateSlots(): string[] {
    return this.#slots.names.filter((name) => name.startsWith(STATE));
  }

  /** The plans go too, since they are bound to the slots. */
  #removeSlots(names: readonly string[]): void {
    if (names.length > 0) this.#plans.clear();
    for (const name of names) this.#slots.remove(name);
  }

  #compile(shape: BatchShape) {
    const { output, embedding } = this.#task;
    const { network, request } = this.#task.request(shape);
    const { training } = this.#recipe;
    if (!training) return new Compiler(network).compile(request);
    const components = new Map(network.components);
    for (const component of training.components) components.set(component.name, component);
    const embeddingLearns = embedding !== undefined && training.trainable.includes(embedding.component.name);
    return new Compiler({ ...network, components }).compile({
      inputs: request.inputs.map((rows) => ({ ...rows, derivative: embeddingLearns && rows.node === FEATURES })),
      outputs: request.outputs.map((rows) => ({ ...rows, derivative: rows.node === output })),
      modelDerivative: training.trainable,
      // Frozen batch-norms keep their statistics. The others are replaced by ones that are always in training mode.
      mode: { batchNorm: "test", dropout: "train" },
    });
  }

  #instructions(shape: BatchShape): Instruction<BatchPort>[] {
    const { embedding } = this.#task;
    const ops = new BatchEmitter();
    const freshRows = new Map([
      [FEATURES, shape.inputFrames * shape.sequences],
      [IVECTOR, shape.sequences],
    ]);
    const split = ({ node, view }: NodePort) => {
      const count = freshRows.get(node) ?? 0;
      const start = view.shape[0] - count;
      return { carried: narrow(view, 0, 0, start), fresh: narrow(view, 0, start, count) };
    };
    const state = ({ node }: NodePort, rows: View) => this.#slots.get(STATE + node, rows.shape);
    const accept = (port: NodePort) => {
      const { carried, fresh } = split(port);
      if (carried.shape[0] > 0) ops.map("copy", carried, state(port, carried));
      if (fresh.shape[0] === 0) return;
      if (embedding && port.node === FEATURES) return embedding.forward(ops, fresh);
      const values = ({ input, ivector }: Batch) => (port.node === IVECTOR && ivector) || input;
      ops.map("copy", fresh, ops.accept(fresh.shape, "float32", values));
    };

    const { useOutput, training } = this.#recipe;
    const lowered = lowerComputation(this.#compile(shape));
    const isOutput = ({ kind, node }: NodePort) => kind === "provide" && node === this.#task.output;
    const { view: output } = lowered.filter(isPort<NodePort>).find(isOutput) as NodePort;
    const context = { ops, output, masked: shape.masked };
    const states: View[] = [];
    let embeddingGradient: Gradient | undefined;
    const replace = (port: NodePort) => {
      const { kind, derivative, view } = port;
      if (kind === "accept") {
        if (derivative) useOutput({ ...context, derivative: { out: view, scale: 1 / shape.sequences } });
        else accept(port);
      } else if (derivative) embeddingGradient = embedding?.backward(ops, split(port).fresh);
      else if (!isOutput(port)) states.push(ops.map("copy", state(port, view), view));
      else if (!training) useOutput(context);
    };
    for (const instruction of lowered) {
      if (isOp(instruction)) ops.emit(instruction);
      else if (isPort(instruction)) replace(instruction);
    }
    if (!training) return [...ops.ports, ...ops.program];

    // A step that diverges must put back all that its forward pass has changed.
    const changed = [...states, ...training.statistics];
    if (ops.program.some(({ kind }) => kind === "uniform")) changed.push(this.#slots.random());
    const prologue = new ProgramBuilder();
    undoUnless(training.update(ops, embeddingGradient, changed), changed, prologue, ops);
    return [...ops.ports, ...prologue.program, ...ops.program];
  }
}
