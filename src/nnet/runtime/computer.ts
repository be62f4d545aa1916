import { isPort, Plan } from "../../backend/plan.js";
import { checkInteger, checkOptions } from "../../base/checks.js";
import { ArgumentError, ComputationError, ShapeError } from "../../base/errors.js";
import { formatShape, sameNumbers } from "../../base/layout.js";
import { denseView, type View } from "../../ops/view.js";
import type { Engine } from "../../tensor/engine.js";
import { viewOf } from "../../tensor/internal.js";
import { finalizer } from "../../tensor/memory/owned.js";
import type { Tensor } from "../../tensor/tensor.js";
import { checkComputation } from "../compiler/computation/check.js";
import type { Computation } from "../compiler/computation/computation.js";
import { type Component, parameterData, parameterShape } from "../components/core/component.js";
import { lowerComputation, type NodePort } from "./machine/lower.js";
import { Memory } from "./machine/memory.js";
import { randomState, Weights } from "./machine/weights.js";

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
  readonly #plan: Plan<NodePort>;
  /** The stage at which the next round starts. */
  #position = 0;

  /** Checks the computation, and throws `ComputationError` if it is faulty. */
  constructor(engine: Engine, computation: Computation, options?: ComputerOptions) {
    const { seed = 0 } = checkOptions("Computer", options, ["seed"]);
    checkComputation(computation);
    const memory = new Memory(engine, "computer");
    this.#memory = memory;
    try {
      const random = memory.upload(randomState(checkInteger("seed", seed)));
      this.#weights = new Weights(memory, () => random);
      this.#plan = new Plan(memory, this.#weights.bind(lowerComputation(computation)));
      this.#plan.prepare();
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
    const { stages } = this.#plan;
    const end = this.#endOfRound();
    const ports = stages.slice(this.#position, end).filter(isPort<NodePort>);
    const sources = this.#checkInputs(new Map(inputs instanceof Map ? inputs : Object.entries(inputs)), ports);
    const outputs = new Map<string, Tensor>();
    const serve = ({ kind, node }: NodePort, view: View) =>
      kind === "accept"
        ? eager.map("copy", view, sources.get(node) as View)
        : eager.map("copy", viewOf(outputs.get(node) as Tensor, engine), view);
    try {
      // All are allocated first, so that running out of memory leaves the round undone.
      for (const { kind, node, view } of ports) if (kind === "provide") outputs.set(node, engine.empty(view.shape));
      this.#plan.run(serve, this.#position, end);
    } catch (error) {
      for (const output of outputs.values()) output.dispose();
      throw error;
    }
    const label = stages.findIndex(({ kind }) => kind === "loop");
    this.#position = end < stages.length ? end : Math.max(0, label);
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

  #endOfRound(): number {
    const { stages } = this.#plan;
    const provided = new Set<string>();
    for (let position = this.#position; position < stages.length; position++) {
      const stage = stages[position];
      if (!isPort(stage)) continue;
      if (stage.kind === "accept" ? provided.size > 0 : provided.has(stage.node)) return position;
      if (stage.kind === "provide") provided.add(stage.node);
    }
    return stages.length;
  }

  #checkInputs(inputs: Map<string, Tensor>, round: readonly NodePort[]): Map<string, View> {
    const ports = round.filter(({ kind }) => kind === "accept");
    const describe = ({ node, derivative }: NodePort) => (derivative ? `the derivative of "${node}"` : `"${node}"`);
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
        if (sameNumbers(view.shape, port.view.shape)) return [port.node, view];
        throw new ShapeError(
          `Expected shape ${formatShape(port.view.shape)} for ${describe(port)}, not ${formatShape(view.shape)}`,
        );
      }),
    );
  }
}
