import type { Executable } from "../../backend/backend.js";
import { loadProgram } from "../../backend/placement.js";
import { checkCallbacks, checkFunction, checkInteger, checkOptions } from "../../base/checks.js";
import { select } from "../../base/layout.js";
import { createYield } from "../../base/yield.js";
import { ProgramBuilder } from "../../ops/builder.js";
import type { View } from "../../ops/view.js";
import type { Engine } from "../../tensor/engine.js";
import { finalizer } from "../../tensor/memory/owned.js";
import type { Network } from "../model/network.js";
import { Memory } from "../runtime/machine/memory.js";
import { Weights } from "../runtime/machine/weights.js";
import { type Checkpoint, checkIsCheckpoint } from "./checkpoint.js";
import { Learners } from "./learners.js";
import { rateAt, type Schedule, toSchedule } from "./schedule.js";
import { StepPlans, type StepRecipe } from "./step.js";
import { type Batch, hasNoTensors, type TensorBatch } from "./task/batch.js";
import { LOSSES } from "./task/loss.js";
import { TASK_OPTIONS, Task, type TaskOptions } from "./task/task.js";
import { allFinite, DivergenceError } from "./update/divergence.js";
import { constrainOrthonormal, ORTHONORMAL_PERIOD } from "./update/orthonormal.js";
import { type OptimizerOptions, UpdateRule } from "./update/rule.js";
import { Slots } from "./update/slots.js";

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
  readonly #task: Task;
  readonly #slots: Slots;
  readonly #rule: UpdateRule;
  readonly #scalars: View;
  readonly #learners: Learners;
  /** The loss, the norm of the gradient, and whether the step was accepted. */
  readonly #results: View;
  readonly #plans: StepPlans;
  readonly #constrain: Executable | undefined;
  #steps: number;

  /** Starts from a network. Given a checkpoint and the options of its run, it goes on exactly as that run would have. */
  constructor(engine: Engine, start: Network | Checkpoint, options: TrainerOptions) {
    const given = checkOptions("Trainer", options, OPTIONS);
    const { optimizer = { kind: "sgd" }, maxGradientNorm, frozen = [], seed = 0 } = given;
    const { network, steps, slots: saved } = toCheckpoint(start);
    const memory = new Memory(engine, "trainer");
    this.#memory = memory;
    this.#steps = steps;
    this.#schedule = toSchedule(given.learningRate);
    try {
      const task = new Task(memory, network, given);
      const slots = new Slots(memory, checkInteger("seed", seed), saved);
      const weights = new Weights(memory, () => slots.random());
      this.#task = task;
      this.#slots = slots;
      this.#rule = ruleOn(slots, optimizer, maxGradientNorm);
      this.#scalars = memory.allocate([3]);
      this.#learners = new Learners(memory, weights, network, task, frozen);
      this.#results = memory.allocate([3]);
      const recipe = trainingRecipe(task, this.#learners, this.#rule, this.#scalars, this.#results);
      this.#plans = new StepPlans(memory, task, recipe, slots, weights);
      this.#constrain = loadConstraints(memory, this.#learners, select(this.#results, 0, 2));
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
   * memory. A batch that does not fit is refused, and changes nothing. Nor does a step that diverges, which throws
   * `DivergenceError`.
   */
  async step(batch: Batch | TensorBatch): Promise<StepResult> {
    if (!hasNoTensors(batch)) return this.step(await this.#task.read(batch));
    const learningRate = rateAt(this.#schedule, this.#steps);
    const scalars = Float32Array.from(this.#rule.scalars(learningRate, this.#steps));
    this.#memory.backend.write(this.#scalars.block, 0, scalars);
    const forget = this.#plans.run(batch);
    const steps = ++this.#steps;
    if (steps % ORTHONORMAL_PERIOD === 0) this.#constrain?.run();
    const results = new Float32Array(3);
    await this.#memory.backend.read(this.#results.block, 0, results);
    const [loss, gradientNorm, accepted] = results;
    if (accepted) return { steps, loss, gradientNorm, learningRate };
    this.#steps--;
    forget();
    const overflow = Number.isFinite(loss + gradientNorm) ? ", since its update or its state would overflow" : "";
    throw new DivergenceError(
      `Training diverged at step ${steps}, with loss ${loss} and gradient norm ${gradientNorm}${overflow}. ` +
        "That step changed nothing. Try a lower learning rate",
    );
  }

  /**
   * Takes steps until there have been `options.steps` in all, and lets the event loop turn in between. `batchAt` is
   * given the number of steps taken so far.
   */
  async run(
    batchAt: (step: number) => Batch | TensorBatch | Promise<Batch | TensorBatch>,
    options: RunOptions,
  ): Promise<void> {
    const { steps, signal, onProgress } = checkOptions("run", options, ["steps", "signal", "onProgress"]);
    checkFunction("run: batchAt", batchAt);
    checkCallbacks({ onProgress });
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
    this.#plans.resetState();
  }

  /** A copy of the network as it is at the time of the call, for `writeModelFile`, a `Model` or an `Evaluator`. */
  network(): Promise<Network> {
    return this.#learners.read();
  }

  /** The run as it is at the time of the call, for `writeCheckpoint` or a new trainer. `metadata` is kept with it. */
  async checkpoint(metadata?: unknown): Promise<Checkpoint> {
    const steps = this.#steps;
    const [network, slots] = await Promise.all([this.network(), this.#slots.read()]);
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

/** The trainer's memory holds this and the recipe, so they must not refer to the trainer, which could then never be collected. */
function ruleOn(slots: Slots, options: OptimizerOptions, maxNorm: number | undefined): UpdateRule {
  return new UpdateRule(options, maxNorm, (name, { shape }) => slots.get(name, shape));
}

function trainingRecipe(task: Task, learners: Learners, rule: UpdateRule, scalars: View, results: View): StepRecipe {
  const [loss, norm, accepted] = [0, 1, 2].map((i) => select(results, 0, i));
  return {
    useOutput: (context) => LOSSES[task.loss]({ ...context, mean: loss }),
    training: {
      components: learners.components,
      trainable: learners.trainable,
      statistics: learners.statistics,
      update(ops, embeddingGradient, changed) {
        ops.map("copy", accepted, allFinite(ops, [loss, ...changed]));
        rule.emit(ops, learners.updates(ops, embeddingGradient), scalars, norm, accepted);
        return accepted;
      },
    },
  };
}

/** The program that applies every orthonormal constraint, if there is one. */
function loadConstraints(memory: Memory, learners: Learners, accepted: View): Executable | undefined {
  const ops = new ProgramBuilder();
  for (const { weights, constraint } of learners.constrained())
    constrainOrthonormal(ops, weights, constraint, accepted);
  if (ops.program.length === 0) return undefined;
  const executable = loadProgram(memory.backend, ops.program);
  memory.dependents.add(executable);
  return executable;
}

function toCheckpoint(start: Network | Checkpoint): Checkpoint {
  if (!("network" in Object(start))) return { network: start as Network, steps: 0, slots: new Map() };
  checkIsCheckpoint(start as Checkpoint);
  return start as Checkpoint;
}
