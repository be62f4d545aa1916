import { checkFinite, checkInteger, checkOptions } from "../base/checks.js";
import { ArgumentError, StridewiseError } from "../base/errors.js";
import { select } from "../base/layout.js";
import { createYield } from "../base/yield.js";
import type { Network } from "../nnet/network.js";
import type { View } from "../ops/view.js";
import { finalizer, Memory } from "../runtime/memory.js";
import type { Engine } from "../tensor/engine.js";
import type { Batch } from "./batch.js";
import { type Checkpoint, checkIsCheckpoint } from "./checkpoint.js";
import { checkFunction, checkPositive } from "./checks.js";
import { Learners } from "./learners.js";
import { LOSSES } from "./loss.js";
import { Optimizer, type OptimizerOptions } from "./optimizer.js";
import type { Schedule } from "./schedule.js";
import { StepPrograms, type StepRecipe } from "./step.js";
import { TASK_OPTIONS, Task, type TaskOptions } from "./task.js";
import { Variables } from "./variables.js";

/** The options of a `Trainer`. */
export interface TrainerOptions extends TaskOptions {
  /** A constant rate, or a function of the steps taken, such as `stepDecay` and `cosineDecay` give. */
  readonly learningRate: number | Schedule;
  /** How gradients become updates. Plain SGD by default. */
  readonly optimizer?: OptimizerOptions;
  /** A longer gradient, taken over all parameters together, is scaled down to this length. */
  readonly maxGradientNorm?: number;
  /** The names of components that stay as they are. A frozen batch-norm uses its stored statistics. */
  readonly frozen?: readonly string[];
  /** For the masks of dropout. 0 by default. */
  readonly seed?: number;
}

/** What one step of training saw. */
export interface StepResult {
  /** How many steps have been taken, with this one and those before any checkpoint. */
  readonly steps: number;
  /** The mean loss of the batch's output frames, before the update. */
  readonly loss: number;
  /** The length of the gradient over all parameters together, before clipping. */
  readonly gradientNorm: number;
  /** The rate that this step used. */
  readonly learningRate: number;
}

/** The options of `Trainer.run`. */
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
export class Trainer implements Disposable {
  readonly #memory: Memory;
  readonly #schedule: Schedule;
  readonly #variables: Variables;
  readonly #optimizer: Optimizer;
  readonly #learners: Learners;
  /** The loss, and the norm of the gradient. */
  readonly #results: View;
  readonly #programs: StepPrograms;
  #steps: number;

  /** Starts from a network. Given a checkpoint and the options of its run, it goes on exactly as that run would have. */
  constructor(engine: Engine, start: Network | Checkpoint, options: TrainerOptions) {
    const given = checkOptions("Trainer", options, OPTIONS);
    const { optimizer = { kind: "sgd" }, maxGradientNorm, frozen = [], seed = 0 } = given;
    const { network, steps, slots } = toCheckpoint(start);
    const memory = new Memory(engine, "trainer");
    this.#memory = memory;
    this.#steps = steps;
    this.#schedule = toSchedule(given.learningRate);
    try {
      const task = new Task(memory, network, given);
      this.#variables = new Variables(memory, checkInteger("seed", seed), slots);
      this.#optimizer = new Optimizer(memory, this.#variables, optimizer, maxGradientNorm);
      this.#learners = new Learners(memory, this.#variables, network, task.embedding, frozen);
      this.#results = memory.allocate([2]);
      const recipe = trainingRecipe(task, this.#learners, this.#optimizer, this.#results);
      this.#programs = new StepPrograms(memory, task, this.#variables, recipe);
    } catch (error) {
      memory.dispose();
      throw error;
    }
    finalizer.register(this, memory);
  }

  /** How many steps have been taken, with those before any checkpoint. */
  get steps(): number {
    return this.#steps;
  }

  /**
   * Forward, backward and the update. The first batch of each shape is compiled, and later ones allocate no engine
   * memory. A batch that does not fit is refused, and changes nothing. Throws `DivergenceError` if the loss or the
   * gradient is not finite.
   */
  async step(batch: Batch): Promise<StepResult> {
    const learningRate = checkFinite("The learning rate", this.#schedule(this.#steps));
    if (learningRate < 0) throw new ArgumentError(`The learning rate must not be negative, as ${learningRate} is`);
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

  /**
   * Takes steps until there have been `options.steps` in all, and lets the event loop turn in between. `batchAt` is
   * given the number of steps taken so far.
   */
  async run(batchAt: (step: number) => Batch | Promise<Batch>, options: RunOptions): Promise<void> {
    const { steps, signal, onProgress } = checkOptions("run", options, ["steps", "signal", "onProgress"]);
    checkFunction("run: batchAt", batchAt);
    if (onProgress !== undefined) checkFunction("onProgress", onProgress);
    const end = checkInteger("run: steps", steps, 0);
    const yieldIfDue = createYield(signal);
    while (this.#steps < end) {
      await yieldIfDue();
      const result = await this.step(await batchAt(this.#steps));
      await onProgress?.(result);
    }
  }

  /** With `carryState`, makes the next batch the start of new sequences, of which there may be any number. */
  resetState(): void {
    this.#programs.resetState();
  }

  /** A copy of the network as it is at the time of the call, for `writeModelFile`, a `Model` or an `Evaluator`. */
  network(): Promise<Network> {
    return this.#learners.read();
  }

  /** The run as it is at the time of the call, for `writeCheckpoint` or a new trainer. `metadata` is kept with it. */
  async checkpoint(metadata?: unknown): Promise<Checkpoint> {
    const steps = this.#steps;
    const [network, slots] = await Promise.all([this.network(), this.#variables.readSlots()]);
    return { network, steps, slots, metadata };
  }

  /** Frees its engine memory. Any later use throws `DisposedError`. */
  dispose(): void {
    this.#memory.dispose();
  }

  /** The same as `dispose`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** The trainer's memory holds this, so it must not refer to the trainer, which could then never be collected. */
function trainingRecipe(task: Task, learners: Learners, optimizer: Optimizer, results: View): StepRecipe {
  return {
    head: (context) => LOSSES[task.loss]({ ...context, mean: select(results, 0, 0) }),
    training: {
      components: learners.batchNorms.map(({ component }) => component),
      trainable: learners.trainable.map(({ name }) => name),
      update: (ops, embeddingGradient) =>
        optimizer.emit(ops, learners.updates(ops, embeddingGradient), select(results, 0, 1)),
    },
  };
}

function toCheckpoint(start: Network | Checkpoint): Checkpoint {
  if (!("network" in Object(start))) return { network: start as Network, steps: 0, slots: new Map() };
  checkIsCheckpoint(start as Checkpoint);
  return start as Checkpoint;
}

function toSchedule(learningRate: number | Schedule | undefined): Schedule {
  if (typeof learningRate === "function") return learningRate;
  const rate = checkPositive("learningRate", learningRate);
  return () => rate;
}
