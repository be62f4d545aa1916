/** Finds the components that training changes, and reads their values back from the backend into a network. */

import { checkArray } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError, NetworkError } from "../../base/errors.js";
import { denseView, type View } from "../../ops/view.js";
import type { ComponentEmitter } from "../compiler/computation/emitter.js";
import { Graph } from "../compiler/graph/graph.js";
import { ancestryOf } from "../compiler/graph/vertex.js";
import { type Component, parameterShape, parametersOf } from "../components/core/component.js";
import { fieldsOf, partsOf, withParts } from "../components/registry.js";
import { readModelFile, writeModelFile } from "../model/model-file.js";
import type { Network } from "../model/network.js";
import type { Memory } from "../runtime/machine/memory.js";
import type { Weights } from "../runtime/machine/weights.js";
import type { Embedding } from "./task/embedding.js";
import type { Task } from "./task/task.js";
import { type TrackedBatchNorm, trackBatchNorm } from "./update/batch-norm.js";
import type { ComponentUpdate, Gradient } from "./update/rule.js";
import { isTrainable, type UpdateSettings, updateSettingsOf } from "./update/settings.js";

/** A component, or one part of a composite, whose parameters follow the gradient. */
interface Learner {
  /** Starts the names of its slots. */
  readonly name: string;
  readonly part: Component;
  readonly settings: UpdateSettings;
}

export class Learners {
  /** The names of the components whose parameters follow the gradient. */
  readonly trainable: readonly string[];
  /** Replacements for the components that need one in training: batch-norms that learn, and those set to test mode. */
  readonly components: readonly Component[];
  readonly #learners: readonly Learner[];
  readonly #batchNorms = new Map<Component, TrackedBatchNorm>();
  readonly #memory: Memory;
  readonly #weights: Weights;
  readonly #network: Network;
  readonly #embedding: Embedding | undefined;

  constructor(memory: Memory, weights: Weights, network: Network, task: Task, frozen: readonly string[]) {
    for (const name of checkArray("frozen", frozen)) {
      if (network.components.has(name)) continue;
      throw new ArgumentError(`frozen names ${describe(name)}, which is not a component`);
    }
    this.#memory = memory;
    this.#weights = weights;
    this.#network = network;
    this.#embedding = task.embedding;

    // The layers of other outputs get no gradient, so L2 regularisation would wear them away.
    const used = new Set(
      [...ancestryOf([Graph.of(network).outputVertex(task.output)])].map(({ component }) => component),
    );
    const live = [...network.components.values()].filter((it) => used.has(it) && !frozen.includes(it.name));
    this.#learners = live.flatMap(learnersOf);
    this.trainable = live.filter((component) => learnersOf(component).length > 0).map(({ name }) => name);
    if (this.trainable.length === 0) {
      throw new NetworkError(
        `Output ${describe(task.output)} has nothing to learn: all of its layers are fixed or frozen`,
      );
    }
    this.components = [...used].flatMap((component) => {
      if (!component) return [];
      const parts = partsOf(component);
      const trained = parts.map((part) => this.#inTraining(part, live.includes(component)));
      return trained.some((part, i) => part !== parts[i]) ? withParts(component, trained) : [];
    });
  }

  /** The batch-norm statistics, which the forward pass changes. */
  get statistics(): View[] {
    return [...this.#batchNorms.values()].flatMap(({ statistics }) => statistics);
  }

  /** Each parameter with its gradient, at the end of a step that `ops` has emitted. */
  updates(ops: ComponentEmitter, embeddingGradient: Gradient | undefined): ComponentUpdate[] {
    const embedding = this.#embedding;
    return this.#learners.map(({ name, part, settings }) => ({
      settings,
      parameters: parametersOf(part).map(([key, source]) =>
        embeddingGradient && part === embedding?.component
          ? { name: `${name}.${key}`, parameter: embedding.table, ...embeddingGradient }
          : { name: `${name}.${key}`, parameter: this.#weights.learn(source), values: ops.gradient(source) },
      ),
    }));
  }

  /** The weight matrices that have an orthonormal constraint. */
  constrained(): { weights: View; constraint: number }[] {
    return this.#learners.flatMap(({ part, settings: { orthonormalConstraint: constraint } }) => {
      const matrix = part.parameters?.weights;
      if (constraint === 0 || !matrix || matrix instanceof Float32Array) return [];
      if (part === this.#embedding?.component) return { weights: this.#embedding.table, constraint };
      return { weights: denseView(this.#weights.learn(matrix.data).block, parameterShape(matrix)), constraint };
    });
  }

  /** A copy of the whole network, with the values at the time of the call. */
  async read(): Promise<Network> {
    const copy = readModelFile(writeModelFile({ network: this.#network }), { consume: true }).network;
    const reads = [...this.#network.components.values()].map(async (original) => {
      const component = copy.components.get(original.name) as Component;
      const parts = await Promise.all(partsOf(original).map((part, i) => this.#read(part, partsOf(component)[i])));
      return [original.name, withParts(component, parts)] as const;
    });
    return { nodes: copy.nodes, components: new Map(await Promise.all(reads)) };
  }

  /** `copy` is a copy of `part`, to be overwritten. */
  async #read(part: Component, copy: Component): Promise<Component> {
    if (!this.#learners.some((learner) => learner.part === part)) return this.#batchNorms.get(part)?.read() ?? copy;
    const targets = parametersOf(copy);
    const reads = parametersOf(part).map(([, source], i) =>
      part === this.#embedding?.component
        ? this.#embedding.read(targets[i][1])
        : this.#memory.backend.read(this.#weights.learn(source).block, 0, targets[i][1]),
    );
    await Promise.all(reads);
    return copy;
  }

  #inTraining(part: Component, isLive: boolean): Component {
    if (fieldsOf(part).testMode === true) return inTestMode(part);
    const tracked = isLive ? trackBatchNorm(this.#memory, this.#weights, part) : undefined;
    if (tracked) this.#batchNorms.set(part, tracked);
    return tracked?.component ?? part;
  }
}

function learnersOf(component: Component): Learner[] {
  if (!isTrainable(component)) return [];
  return partsOf(component).flatMap((part, i) => {
    if (!isTrainable(part)) return [];
    const settings = updateSettingsOf(part);
    if (part === component) return { name: component.name, part, settings };
    const learningRateFactor = settings.learningRateFactor * updateSettingsOf(component).learningRateFactor;
    return { name: `${component.name}.component${i + 1}`, part, settings: { ...settings, learningRateFactor } };
  });
}

/** As Kaldi trains a component whose `test-mode` is set. */
function inTestMode(component: Component): Component {
  const mode = { batchNorm: "test", dropout: "test" } as const;
  return {
    ...component,
    forward: (context) => component.forward({ ...context, mode }),
    backward: (context) => component.backward({ ...context, mode }),
  };
}
