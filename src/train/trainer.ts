import { checkArray, checkFinite, checkInteger, checkOptions } from "../base/checks.js";
import { describe } from "../base/describe.js";
import { ArgumentError, NetworkError, StridewiseError } from "../base/errors.js";
import { select } from "../base/layout.js";
import { type ComponentEmitter, parameterData } from "../compiler/emitter.js";
import type { Component } from "../nnet/components/component.js";
import { COMPONENT_TYPES } from "../nnet/components/registry.js";
import { readModelFile, writeModelFile } from "../nnet/model-file.js";
import type { Network } from "../nnet/network.js";
import type { View } from "../ops/view.js";
import { backstop, Memory } from "../runtime/memory.js";
import type { Engine } from "../tensor/engine.js";
import type { Batch } from "./batch.js";
import { type TrackedBatchNorm, trackBatchNorm } from "./batch-norm.js";
import type { Checkpoint } from "./checkpoint.js";
import { LOSSES } from "./loss.js";
import { checkPositive, type Gradient, Optimizer, type OptimizerOptions, type Update } from "./optimizer.js";
import { pacer } from "./pace.js";
import type { Schedule } from "./schedule.js";
import { Steps } from "./step.js";
import { TASK_OPTIONS, Task, type TaskOptions } from "./task.js";
import { Variables } from "./variables.js";

export interface TrainerOptions extends TaskOptions {
  readonly learningRate: number | Schedule;
  /** Plain SGD by default. */
  readonly optimizer?: OptimizerOptions;
  /** A longer gradient, taken over all parameters together, is scaled down to this length. */
  readonly maxGradientNorm?: number;
  /** The names of components that stay as they are. A frozen batch-norm uses its stored statistics. */
  readonly frozen?: readonly string[];
  /** For the masks of dropout. 0 by default. */
  readonly seed?: number;
}

export interface StepResult {
  /** How many steps have been taken, with this one and those before any checkpoint. */
  readonly steps: number;
  /** The mean over the batch's output frames, before the update. */
  readonly loss: number;
  /** Before clipping. */
  readonly gradientNorm: number;
  readonly learningRate: number;
}

export interface RunOptions {
  /** The run ends when the trainer's `steps` reaches this. */
  readonly steps: number;
  /** Stops the run between steps. It rejects with the signal's reason, and the trainer can go on or be saved. */
  readonly signal?: AbortSignal;
  /** Called, and awaited, after each step. */
  readonly onProgress?: (result: StepResult) => void | Promise<void>;
}

/** The loss or the gradient is no longer finite, and so the weights are lost. */
export class DivergenceError extends StridewiseError {
  override readonly name = "DivergenceError";
  readonly code = "ERR_DIVERGENCE";
}

const OPTIONS = [...TASK_OPTIONS, "learningRate", "optimizer", "maxGradientNorm", "frozen", "seed"] as const;

/**
 * Trains a copy of a network. The gradient is that of the loss summed over frames and averaged over sequences.
 *
 * ```ts
 * using trainer = new Trainer(engine, network, { learningRate: 0.01, optimizer: { kind: "adam" } });
 * await trainer.run((step) => batches[step % batches.length], { steps: 1000 });
 * const bytes = writeModelFile({ network: await trainer.network() });
 * ```
 */
export class Trainer {
  readonly #memory: Memory;
  readonly #network: Network;
  readonly #schedule: Schedule;
  readonly #task: Task;
  readonly #variables: Variables;
  readonly #optimizer: Optimizer;
  readonly #trainable: readonly Component[];
  readonly #batchNorms: readonly TrackedBatchNorm[];
  /** The loss, and the norm of the gradient. */
  readonly #results: View;
  readonly #programs: Steps;
  #steps: number;

  /** Given a checkpoint and the options of its run, it goes on exactly as that run would have. */
  constructor(engine: Engine, start: Network | Checkpoint, options: TrainerOptions) {
    const {
      learningRate,
      optimizer,
      maxGradientNorm,
      frozen = [],
      seed = 0,
    } = checkOptions("Trainer", options, OPTIONS);
    const { network, steps, slots } =
      start && "network" in start ? start : { network: start, steps: 0, slots: undefined };
    const memory = new Memory(engine, "trainer");
    this.#memory = memory;
    this.#network = network;
    this.#steps = steps;
    this.#schedule = toSchedule(learningRate);
    try {
      const task = new Task(memory, network, options);
      const variables = new Variables(memory, checkInteger("seed", seed), slots);
      const live = unfrozen(network, frozen);
      this.#task = task;
      this.#variables = variables;
      this.#optimizer = new Optimizer(memory, variables, optimizer ?? { kind: "sgd" }, maxGradientNorm);
      this.#trainable = live.filter((component) => parametersOf(component).length > 0 && rateFactor(component) !== 0);
      if (this.#trainable.length === 0) throw new NetworkError("The network has no parameters that are not frozen");
      this.#batchNorms = live.flatMap((component) => trackBatchNorm(memory, variables, component) ?? []);
      this.#results = memory.allocate([2]);
      this.#programs = new Steps(memory, task, variables, {
        head: (context) => LOSSES[task.loss]({ ...context, mean: select(this.#results, 0, 0) }),
        training: {
          components: this.#batchNorms.map(({ component }) => component),
          trainable: this.#trainable.map(({ name }) => name),
          update: (ops, embeddingGradient) => this.#emitUpdate(ops, embeddingGradient),
        },
      });
    } catch (error) {
      memory.dispose();
      throw error;
    }
    backstop.register(this, memory);
  }

  /** How many steps have been taken. */
  get steps(): number {
    return this.#steps;
  }

  /** Forward, backward and the update. The first batch of each shape is compiled; later ones allocate nothing. */
  async step(batch: Batch): Promise<StepResult> {
    const learningRate = checkFinite("The learning rate", this.#schedule(this.#steps));
    this.#optimizer.setRate(learningRate, this.#steps);
    this.#programs.run(batch);
    const steps = ++this.#steps;
    const results = new Float32Array(2);
    await this.#memory.backend.read(this.#results.block, 0, results);
    const [loss, gradientNorm] = results;
    if (Number.isFinite(loss + gradientNorm)) return { steps, loss, gradientNorm, learningRate };
    throw new DivergenceError(
      `Training diverged at step ${steps}, with loss ${loss} and gradient norm ${gradientNorm}: try a lower learning rate`,
    );
  }

  /** Steps through `batchAt(this.steps)`, and lets the event loop turn in between. */
  async run(batchAt: (step: number) => Batch | Promise<Batch>, options: RunOptions): Promise<void> {
    const { steps, signal, onProgress } = checkOptions("run", options, ["steps", "signal", "onProgress"]);
    if (typeof batchAt !== "function") throw new ArgumentError(`run needs a function, not ${describe(batchAt)}`);
    const end = checkInteger("run: steps", steps, 0);
    const pace = pacer(signal);
    while (this.#steps < end) {
      await pace();
      const result = await this.step(await batchAt(this.#steps));
      await onProgress?.(result);
    }
  }

  /** With `carryState`, makes the next batch the start of new sequences. */
  resetState(): void {
    this.#programs.resetState();
  }

  /** The network as it is at the time of the call, for `writeModelFile` or an `Evaluator`. */
  async network(): Promise<Network> {
    const { backend } = this.#memory;
    const { embedding } = this.#task;
    const copy = readModelFile(writeModelFile({ network: this.#network }), { consume: true }).network;
    const components = new Map(copy.components);
    const parameterReads = this.#trainable.flatMap((component) => {
      const targets = parametersOf(components.get(component.name) as Component);
      return parametersOf(component).map(([, source], i) =>
        component === embedding?.component
          ? embedding.read(targets[i][1])
          : backend.read(this.#variables.home(source).block, 0, targets[i][1]),
      );
    });
    const statisticsReads = this.#batchNorms.map(async ({ component, read }) => {
      components.set(component.name, await read());
    });
    await Promise.all([...parameterReads, ...statisticsReads]);
    return { nodes: copy.nodes, components };
  }

  /** The run as it is at the time of the call, for `writeCheckpoint`. */
  async checkpoint(metadata?: unknown): Promise<Checkpoint> {
    const steps = this.#steps;
    const [network, slots] = await Promise.all([this.network(), this.#variables.readSlots()]);
    return { network, steps, slots, metadata };
  }

  dispose(): void {
    this.#memory.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #emitUpdate(ops: ComponentEmitter, embeddingGradient: Gradient | undefined): void {
    const { embedding } = this.#task;
    const updates = this.#trainable.flatMap((component) =>
      parametersOf(component).map(([key, source]): Update => {
        const common = { name: `${component.name}.${key}`, factor: rateFactor(component) };
        return embeddingGradient && component === embedding?.component
          ? { ...common, parameter: embedding.table, ...embeddingGradient }
          : { ...common, parameter: this.#variables.home(source), values: ops.gradient(source) };
      }),
    );
    this.#optimizer.emit(ops, updates, select(this.#results, 0, 1));
  }
}

function toSchedule(learningRate: number | Schedule | undefined): Schedule {
  if (typeof learningRate === "function") return learningRate;
  const rate = checkPositive("learningRate", learningRate as number);
  return () => rate;
}

function unfrozen({ components }: Network, frozen: readonly string[]): Component[] {
  for (const name of checkArray("frozen", frozen)) {
    if (!components.has(name)) throw new ArgumentError(`frozen names ${describe(name)}, which is not a component`);
  }
  return [...components.values()].filter(({ name }) => !frozen.includes(name));
}

export function parametersOf({ parameters = {} }: Component): [name: string, values: Float32Array][] {
  return Object.entries(parameters).map(([name, parameter]) => [name, parameterData(parameter)]);
}

/** Kaldi's `learning-rate-factor`, of which 0 freezes the component. */
export function rateFactor(component: Component): number {
  const factor = COMPONENT_TYPES.get(component.type)?.valuesOf(component)?.learningRateFactor;
  return typeof factor === "number" ? factor : 1;
}
