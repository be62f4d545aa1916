import { checkOptions } from "../../base/checks.js";
import type { View } from "../../ops/view.js";
import type { Engine } from "../../tensor/engine.js";
import { finalizer } from "../../tensor/memory/owned.js";
import type { Network } from "../model/network.js";
import { Memory } from "../runtime/machine/memory.js";
import { StepPlans } from "./step.js";
import { type Batch, hasNoTensors, type TensorBatch } from "./task/batch.js";
import { LOSSES } from "./task/loss.js";
import { TASK_OPTIONS, Task, type TaskOptions } from "./task/task.js";

/** Runs a network on a trainer's batches, in test mode and without changing it. */
export class Evaluator implements Disposable {
  readonly #memory: Memory;
  readonly #loss: View;
  readonly #task: Task;
  readonly #plans: StepPlans;

  /** `options` are those that a trainer would have for the same batches. */
  constructor(engine: Engine, network: Network, options?: TaskOptions) {
    const memory = new Memory(engine, "evaluator");
    this.#memory = memory;
    try {
      const task = new Task(memory, network, checkOptions("Evaluator", options, TASK_OPTIONS));
      const mean = memory.allocate([]);
      this.#loss = mean;
      this.#task = task;
      this.#plans = new StepPlans(memory, task, {
        useOutput: (context) => LOSSES[task.loss]({ ...context, mean }),
      });
    } catch (error) {
      memory.dispose();
      throw error;
    }
    finalizer.register(this, memory);
  }

  /** The mean loss of the batch's output frames. */
  async loss(batch: Batch | TensorBatch): Promise<number> {
    if (!hasNoTensors(batch)) return this.loss(await this.#task.read(batch));
    this.#plans.run(batch);
    const result = new Float32Array(1);
    await this.#memory.backend.read(this.#loss.block, 0, result);
    return result[0];
  }

  /** With `carryState`, makes the next batch the start of new sequences, of which there may be any number. */
  resetState(): void {
    this.#plans.resetState();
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
