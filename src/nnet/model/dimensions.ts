/** How many columns nodes and descriptors have. */

import { quote } from "../../base/describe.js";
import { NetworkError } from "../../base/errors.js";
import type { Component } from "../components/core/component.js";
import { formatDescriptor, operandsOf } from "./descriptor.js";
import type { ComponentNode, Descriptor, Network } from "./network.js";

export function componentOf(network: Network, node: ComponentNode): Component {
  const component = network.components.get(node.component);
  if (!component) throw new NetworkError(`There is no component named ${JSON.stringify(node.component)}`);
  return component;
}

/** The columns of a node's value: for a component node, of its output. */
export function nodeDim(network: Network, name: string): number {
  const node = network.nodes.get(name);
  if (!node) throw new NetworkError(`There is no node named ${JSON.stringify(name)}`);
  if (node.kind === "component") return componentOf(network, node).outputDim;
  return node.kind === "output" ? descriptorDim(network, node.input) : node.dim;
}

export function descriptorDim(network: Network, descriptor: Descriptor): number {
  if (descriptor.kind === "node") return nodeDim(network, descriptor.node);
  if (descriptor.kind === "const") return descriptor.dim;
  const dims = operandsOf(descriptor).map((operand) => descriptorDim(network, operand));
  if (descriptor.kind === "append") return dims.reduce((sum, dim) => sum + dim, 0);
  if (dims.every((dim) => dim === dims[0])) return dims[0];
  throw new NetworkError(
    `The operands of ${quote(formatDescriptor(descriptor))} differ in dimension: ${dims.join(", ")}`,
  );
}
