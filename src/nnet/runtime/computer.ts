import { checkInteger, checkOptions } from "../../base/checks.js";
import { ArgumentError, ComputationError, ShapeError } from "../../base/errors.js";
import { formatShape, sameNumbers } from "../../base/layout.js";
import { denseView, type View } from "../../ops/view.js";
import type { Engine } from "../../tensor/engine.js";
import { viewOf } from "../../tensor/internal.js";
import type { Tensor } from "../../tensor/tensor.js";
import { checkComputation } from "../compiler/computation/check.js";
import type { Computation } from "../compiler/computation/computation.js";
import { parameterShape } from "../compiler/computation/emitter.js";
import { type Component, parameterData } from "../components/core/component.js";
import { lowerComputation, type Port } from "./lower.js";
import { finalizer, Memory } from "./memory.js";
import { Plan, type ReadyStage } from "./plan.js";
import { Weights } from "./weights.js";

/** The options of a `Computer`. */
export interface ComputerOptions {
  /** For the masks of dropout in training mode. 0 by default. */
  readonly seed?: number;
}

/**
 * Runs a computation, compiled or written by hand, in rounds. A round takes inputs and gives outputs, and
 * ends where the computation wants more input or would give a node twice. Inference is one round. Training is
 * two: forward, and then backward from the outputs' derivatives. After the last command comes the first,
 * or a goto's label.
 *
 * ```ts
 * using computer = new Computer(engine, computation);
 * const scores = computer.run({ input: features }).get("output");
 * const inputDeriv = computer.run({ output: scoresDeriv }).get("input");
 * ```
 */
export class Computer implements Disposable {
  readonly #memory: Memory;
  readonly #weights: Weights;
  readonly #stages: readonly ReadyStage[];
  readonly #restart: number;
  #position = 0;

  /** Checks the computation, and throws `ComputationError` if it is faulty. */
  constructor(engine: Engine, computation: Computation, options?: ComputerOptions) {
    const { seed = 0 } = checkOptions("Computer", options, ["seed"]);
    checkComputation(computation);
    const memory = new Memory(engine, "computer");
    this.#memory = memory;
    this.#weights = new Weights(memory, checkInteger("seed", seed));
    try {
      const plan = new Plan(memory, this.#weights, lowerComputation(computation));
      this.#stages = plan.stagesIn(memory.allocate([plan.arenaBytes / Float32Array.BYTES_PER_ELEMENT]).block);
      this.#restart = plan.restart;
    } catch (error) {
      this.dispose();
      throw error;
    }
    finalizer.register(this, memory);
  }

  /** Runs one round. Inputs and outputs, derivatives too, go by the name of their node. The outputs are new tensors. */
  run(inputs: Readonly<Record<string, Tensor>> | ReadonlyMap<string, Tensor> = {}): Map<string, Tensor> {
    this.#memory.checkAlive();
    const { engine, eager } = this.#memory;
    const { stages, next } = this.#nextRound();
    const sources = this.#checkInputs(new Map(inputs instanceof Map ? inputs : Object.entries(inputs)), stages);
    const outputs = new Map<string, Tensor>();
    try {
      // All are allocated first, so that running out of memory leaves the round undone.
      for (const stage of stages) {
        if (stage.kind === "provide") outputs.set(stage.node, engine.empty(stage.view.shape));
      }
      for (const stage of stages) {
        if (stage.kind === "run") stage.executable.run();
        else if (stage.kind === "accept") eager.map("copy", stage.view, sources.get(stage) as View);
        else eager.map("copy", viewOf(outputs.get(stage.node) as Tensor, engine), stage.view);
      }
    } catch (error) {
      for (const output of outputs.values()) output.dispose();
      throw error;
    }
    this.#position = next;
    return outputs;
  }

  /** A copy of the derivative of one of `component.parameters`, summed over the runs since `zeroGradients`. */
  gradient(component: Component, name: string): Tensor {
    const parameters = new Map(Object.entries(component.parameters ?? {}));
    const parameter = parameters.get(name);
    if (!parameter) {
      const names = [...parameters.keys()].join(", ") || "none";
      throw new ArgumentError(`Component "${component.name}" has no parameter "${name}"; it has ${names}`);
    }
    const shape = parameterShape(parameter);
    const gradient = denseView(this.#weights.gradient(parameterData(parameter)).block, shape);
    return this.#memory.tensorWith(shape, (out) => this.#memory.eager.map("copy", out, gradient));
  }

  /** Sets all gradients to zero. */
  zeroGradients(): void {
    this.#weights.zeroGradients();
  }

  /** Frees the weights, the gradients and the arena. */
  dispose(): void {
    this.#memory.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #nextRound(): { stages: ReadyStage[]; next: number } {
    const all = this.#stages;
    const provided = new Set<string>();
    for (let next = this.#position; next < all.length; next++) {
      const stage = all[next];
      if (stage.kind === "run") continue;
      const isOver = stage.kind === "accept" ? provided.size > 0 : provided.has(stage.node);
      if (isOver) return { stages: all.slice(this.#position, next), next };
      if (stage.kind === "provide") provided.add(stage.node);
    }
    return { stages: all.slice(this.#position), next: this.#restart };
  }

  #checkInputs(inputs: Map<string, Tensor>, stages: readonly ReadyStage[]): Map<Port, View> {
    const ports = stages.filter((stage): stage is Port => stage.kind === "accept");
    const describe = ({ node, derivative }: Port) => (derivative ? `the derivative of "${node}"` : `"${node}"`);
    const unwanted = [...inputs.keys()].find((name) => !ports.some(({ node }) => node === name));
    if (unwanted !== undefined || ports.some(({ node }) => !inputs.has(node))) {
      const given = [...inputs.keys()].map((name) => `"${name}"`).join(", ") || "nothing";
      throw new ComputationError(
        `This round takes ${ports.map(describe).join(", ") || "nothing"}, but was given ${given}`,
      );
    }
    return new Map(
      ports.map((port) => {
        const view = viewOf(inputs.get(port.node) as Tensor, this.#memory.engine, `The input "${port.node}"`);
        if (sameNumbers(view.shape, port.view.shape)) return [port, view];
        throw new ShapeError(
          `Expected shape ${formatShape(port.view.shape)} for ${describe(port)}, not ${formatShape(view.shape)}`,
        );
      }),
    );
  }
}
