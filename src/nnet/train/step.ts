/**
 * A step is one program. The compiler gives the network's forward and backward passes, with ports where inputs
 * and derivatives go in and out. At each port this splices in the ops that serve it, and it ends with the update.
 */

import type { Executable } from "../../backend/backend.js";
import { loadProgram } from "../../backend/placement.js";
import { narrow } from "../../base/layout.js";
import { ProgramBuilder } from "../../ops/builder.js";
import type { Program } from "../../ops/op.js";
import type { View } from "../../ops/view.js";
import { Compiler } from "../compiler/compiler.js";
import { ComponentEmitter } from "../compiler/computation/emitter.js";
import type { Component } from "../components/core/component.js";
import { FEATURES, IVECTOR } from "../model/network.js";
import { lowerComputation, type Port, type Stage } from "../runtime/lower.js";
import type { Memory } from "../runtime/memory.js";
import type { Batch, BatchShape } from "./batch.js";
import { undoUnless } from "./divergence.js";
import { Feed } from "./feed.js";
import type { LossContext } from "./loss.js";
import type { Gradient } from "./optimizer.js";
import type { Task } from "./task.js";
import type { Variables } from "./variables.js";

/** How many shapes of batch keep their programs, each with an arena. The one unused for longest goes first. */
const MAX_SHAPES = 32;

const STATE = "state of ";

/** What sets one kind of step apart from another. */
export interface StepRecipe {
  /** Emits what is done with the network's output. */
  head(context: Omit<LossContext, "mean">): void;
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

/** Runs batches by one recipe, with a program for each shape that it meets. */
export class StepPrograms {
  readonly #memory: Memory;
  readonly #task: Task;
  readonly #variables: Variables;
  readonly #recipe: StepRecipe;
  readonly #prepared = new Map<string, { readonly feed: Feed; readonly executable: Executable }>();
  /** How many sequences the last batch had, and whether they have been ended since. */
  #sequences = 0;
  #ended = false;
  #runs = 0;

  constructor(memory: Memory, task: Task, variables: Variables, recipe: StepRecipe) {
    this.#memory = memory;
    this.#task = task;
    this.#variables = variables;
    this.#recipe = recipe;
    memory.dependents.add(this);
  }

  /** Gives a function to call if the step turns out not to be accepted, which forgets what it set up. */
  run(batch: Batch): () => void {
    this.#memory.checkAlive();
    const shape = this.#task.shapeOf(batch);
    if (this.#ended && shape.sequences !== this.#sequences) {
      // The state has rows for each sequence, and every program is bound to it.
      this.#keep(0);
      this.#variables.removeSlots((name) => name.startsWith(STATE));
      this.#sequences = 0;
    }
    const before = { slots: this.#variables.slotNames(), sequences: this.#sequences, ended: this.#ended };
    const key = `${shape.sequences} ${shape.inputFrames} ${shape.outputFrames} ${shape.masked}`;
    const step = this.#prepared.get(key) ?? this.#prepare(shape);
    this.#prepared.delete(key);
    this.#prepared.set(key, step);
    this.#keep(MAX_SHAPES);
    step.feed.write(batch);
    step.executable.run();
    this.#sequences = shape.sequences;
    this.#ended = false;
    const run = ++this.#runs;
    return () => {
      if (run !== this.#runs || this.#memory.disposed) return;
      this.#keep(0);
      this.#variables.removeSlots((name) => !before.slots.includes(name));
      this.#sequences = before.sequences;
      this.#ended ||= before.ended;
    };
  }

  resetState(): void {
    this.#memory.checkAlive();
    this.#variables.clearSlots(STATE);
    this.#ended = this.#task.carryState;
  }

  dispose(): void {
    this.#keep(0);
  }

  #keep(count: number): void {
    for (const [key, { feed, executable }] of this.#prepared) {
      if (this.#prepared.size <= count) return;
      this.#prepared.delete(key);
      executable.dispose();
      feed.dispose();
    }
  }

  #prepare(shape: BatchShape) {
    const feed = new Feed(this.#memory);
    try {
      const program = this.#variables.bind(this.#splice(shape, feed));
      return { feed, executable: loadProgram(this.#memory.backend, program) };
    } catch (error) {
      feed.dispose();
      throw error;
    }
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
      // The batch-norm components that learn put themselves in training mode.
      mode: { batchNorm: "test", dropout: "train" },
    });
  }

  #splice(shape: BatchShape, feed: Feed): Program {
    const { embedding } = this.#task;
    const ops = new ComponentEmitter();
    const freshRows = new Map([
      [FEATURES, shape.inputFrames * shape.sequences],
      [IVECTOR, shape.sequences],
    ]);
    const split = ({ node, view }: Port) => {
      const count = freshRows.get(node) ?? 0;
      const start = view.shape[0] - count;
      return { carried: narrow(view, 0, 0, start), fresh: narrow(view, 0, start, count) };
    };
    const state = ({ node }: Port, rows: View) => this.#variables.slot(STATE + node, rows.shape);
    const accept = (port: Port) => {
      const { carried, fresh } = split(port);
      if (carried.shape[0] > 0) ops.map("copy", carried, state(port, carried));
      if (fresh.shape[0] === 0) return;
      if (embedding && port.node === FEATURES) return embedding.forward(ops, feed, fresh);
      const values = ({ input, ivector }: Batch) => (port.node === IVECTOR && ivector) || input;
      ops.map("copy", fresh, feed.inlet(fresh.shape, "float32", values));
    };

    const { head, training } = this.#recipe;
    const { stages } = lowerComputation(this.#compile(shape));
    const isOutput = (stage: Stage): stage is Port => stage.kind === "provide" && stage.node === this.#task.output;
    const { view: output } = stages.find(isOutput) as Port;
    const context = { ops, feed, output, masked: shape.masked };
    const states: View[] = [];
    let embeddingGradient: Gradient | undefined;
    for (const stage of stages) {
      if (stage.kind === "run") {
        for (const op of stage.program) ops.emit(op);
      } else if (stage.kind === "accept") {
        if (stage.derivative) head({ ...context, derivative: { out: stage.view, scale: 1 / shape.sequences } });
        else accept(stage);
      } else if (stage.derivative) embeddingGradient = embedding?.backward(ops, feed, split(stage).fresh);
      else if (stage.node !== this.#task.output) states.push(ops.map("copy", state(stage, stage.view), stage.view));
      else if (!training) head(context);
    }
    if (!training) return ops.program;

    const changed = [...states, ...training.statistics];
    if (ops.program.some(({ kind }) => kind === "uniform")) changed.push(this.#variables.random());
    const prologue = new ProgramBuilder();
    undoUnless(training.update(ops, embeddingGradient, changed), changed, prologue, ops);
    return [...prologue.program, ...ops.program];
  }
}
