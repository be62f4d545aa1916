import { UnsupportedError } from "../../../base/errors.js";
import type { Behaviour } from "../../components/core/component.js";
import { descriptorDim } from "../../model/dimensions.js";
import type { Descriptor, Network, NetworkNode } from "../../model/network.js";
import { derivedNetwork } from "../graph/check-network.js";

/** The `backward` of a component that was rewritten for inference. */
export function noBackward(): never {
  throw new UnsupportedError("A network that was rewritten for inference has no backward pass");
}

/** Makes a changed copy of a network. Give a new node a name with a space, which no name in a file can clash with. */
export class NetworkEditor {
  readonly #nodes;
  readonly #components;

  constructor({ nodes, components }: Network) {
    this.#nodes = new Map(nodes);
    this.#components = new Map(components);
  }

  set(node: NetworkNode): void {
    this.#nodes.set(node.name, node);
  }

  remove(name: string): void {
    this.#nodes.delete(name);
  }

  /** Adds or replaces a node, with a component of its own. Returns a descriptor that reads it. */
  setComponent(name: string, type: string, behaviour: Behaviour, input: Descriptor): Descriptor {
    const component = `${name} component`;
    this.#components.set(component, { ...behaviour, name: component, type });
    this.set({ kind: "component", name, component, input });
    return { kind: "node", node: name };
  }

  /** As `setComponent`, for a node that only copies its input. */
  setIdentity(name: string, input: Descriptor): Descriptor {
    const dim = descriptorDim({ nodes: this.#nodes, components: this.#components }, input);
    const identity: Behaviour = {
      inputDim: dim,
      outputDim: dim,
      forward: ({ ops, input, output }) => void ops.map("copy", output, input),
      backward: ({ ops, outputDeriv, inputDeriv }) => inputDeriv && ops.map("copy", inputDeriv, outputDeriv),
    };
    return this.setComponent(name, "NoOpComponent", identity, input);
  }

  finish(): Network {
    return derivedNetwork({ nodes: this.#nodes, components: this.#components });
  }
}
