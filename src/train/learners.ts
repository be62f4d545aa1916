/** The components of a network that a run changes, and the way from their values on the backend back to a network. */

import { checkArray } from "../base/checks.js";
import { describe } from "../base/describe.js";
import { ArgumentError, NetworkError } from "../base/errors.js";
import type { ComponentEmitter } from "../compiler/emitter.js";
import { type Component, parametersOf } from "../nnet/components/component.js";
import { COMPONENT_TYPES } from "../nnet/components/registry.js";
import { readModelFile, writeModelFile } from "../nnet/model-file.js";
import type { Network } from "../nnet/network.js";
import type { Memory } from "../runtime/memory.js";
import { type TrackedBatchNorm, trackBatchNorm } from "./batch-norm.js";
import type { Embedding } from "./embedding.js";
import type { Gradient, Update } from "./optimizer.js";
import type { Variables } from "./variables.js";

export class Learners {
  /** Those whose parameters follow the gradient. */
  readonly trainable: readonly Component[];
  /** Those that gather statistics. */
  readonly batchNorms: readonly TrackedBatchNorm[];
  readonly #memory: Memory;
  readonly #variables: Variables;
  readonly #network: Network;
  readonly #embedding: Embedding | undefined;

  constructor(
    memory: Memory,
    variables: Variables,
    network: Network,
    embedding: Embedding | undefined,
    frozen: readonly string[],
  ) {
    for (const name of checkArray("frozen", frozen)) {
      if (network.components.has(name)) continue;
      throw new ArgumentError(`frozen names ${describe(name)}, which is not a component`);
    }
    const live = [...network.components.values()].filter(({ name }) => !frozen.includes(name));
    this.trainable = live.filter(isTrainable);
    if (this.trainable.length === 0) throw new NetworkError("The network has no parameters that are not frozen");
    this.batchNorms = live.flatMap((component) => trackBatchNorm(memory, variables, component) ?? []);
    this.#memory = memory;
    this.#variables = variables;
    this.#network = network;
    this.#embedding = embedding;
  }

  /** Each parameter with its gradient, at the end of a step that `ops` has emitted. */
  updates(ops: ComponentEmitter, embeddingGradient: Gradient | undefined): Update[] {
    const embedding = this.#embedding;
    return this.trainable.flatMap((component) =>
      parametersOf(component).map(([key, source]): Update => {
        const common = { name: `${component.name}.${key}`, factor: rateFactor(component) };
        return embeddingGradient && component === embedding?.component
          ? { ...common, parameter: embedding.table, ...embeddingGradient }
          : { ...common, parameter: this.#variables.home(source), values: ops.gradient(source) };
      }),
    );
  }

  /** A copy of the whole network, with the values at the time of the call. */
  async read(): Promise<Network> {
    const { backend } = this.#memory;
    const embedding = this.#embedding;
    const copy = readModelFile(writeModelFile({ network: this.#network }), { consume: true }).network;
    const components = new Map(copy.components);
    const parameterReads = this.trainable.flatMap((component) => {
      const targets = parametersOf(components.get(component.name) as Component);
      return parametersOf(component).map(([, source], i) =>
        component === embedding?.component
          ? embedding.read(targets[i][1])
          : backend.read(this.#variables.home(source).block, 0, targets[i][1]),
      );
    });
    const statisticsReads = this.batchNorms.map(async ({ component, read }) => {
      components.set(component.name, await read());
    });
    await Promise.all([...parameterReads, ...statisticsReads]);
    return { nodes: copy.nodes, components };
  }
}

/** Whether it has parameters, and its own settings do not freeze them. */
export function isTrainable(component: Component): boolean {
  return parametersOf(component).length > 0 && rateFactor(component) !== 0;
}

/** Kaldi's `learning-rate-factor`. */
function rateFactor(component: Component): number {
  const factor = COMPONENT_TYPES.get(component.type)?.valuesOf(component)?.learningRateFactor;
  return typeof factor === "number" ? factor : 1;
}
