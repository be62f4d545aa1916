/** A network may be put together by hand, so the compiler repeats the checks of single fields that the parsers make. */

import { LimitError, NetworkError } from "../../../base/errors.js";
import {
  MAX_DESCRIPTOR_DEPTH,
  MAX_DESCRIPTOR_SIZE,
  MAX_DIMENSION,
  MAX_MODULUS,
  MAX_OFFSET,
} from "../../base/limits.js";
import { operandsOf } from "../../model/descriptor.js";
import type { Descriptor, Network, NetworkNode } from "../../model/network.js";
import { checkIsNetwork, validateNetwork } from "../../model/validate.js";
import { isComponent } from "../computation/check-command.js";

const checked = new WeakSet<Network>();

export function checkNetwork(network: Network): void {
  if (checked.has(network)) return;
  checkIsNetwork("The network", network);
  for (const [name, component] of network.components) {
    if (!isComponent(component) || component.name !== name) {
      throw new NetworkError(`What is listed as component "${name}" is not a component of that name`);
    }
  }
  for (const [name, node] of network.nodes) {
    if (node?.name !== name || !isWellFormedNode(node)) {
      throw new NetworkError(`Node "${name}" is malformed: a field of it or its descriptor is missing or out of range`);
    }
  }
  validateNetwork(network);
  checked.add(network);
}

/** Exempts a network that the compiler has rewritten from a checked one: its extra nodes may take it past a limit. */
export function derivedNetwork(network: Network): Network {
  checked.add(network);
  return network;
}

function isWithin(value: number, least: number, most: number): boolean {
  return Number.isInteger(value) && value >= least && value <= most;
}

function isWellFormedNode(node: NetworkNode): boolean {
  let size = 0;
  const isWellFormed = (descriptor: Descriptor, depth: number): boolean => {
    if (!hasValidFields(descriptor)) return false;
    const operands = operandsOf(descriptor);
    if (operands.length === 0) size += depth - 1;
    if (depth > MAX_DESCRIPTOR_DEPTH + 1 || size > MAX_DESCRIPTOR_SIZE) {
      throw new LimitError(`The descriptor of node "${node.name}" is nested too deeply or too large`);
    }
    return operands.every((operand) => isWellFormed(operand, depth + 1));
  };
  switch (node.kind) {
    case "input":
      return isWithin(node.dim, 1, MAX_DIMENSION);
    case "dimRange":
      return typeof node.source === "string" && [node.offset + 1, node.dim].every((n) => isWithin(n, 1, MAX_DIMENSION));
    case "component":
    case "output":
      return isWellFormed(node.input, 1);
    default:
      return false;
  }
}

function hasValidFields(descriptor: Descriptor): boolean {
  const isOffset = (value: number) => isWithin(value, -MAX_OFFSET, MAX_OFFSET);
  switch (descriptor?.kind) {
    case "node":
      return typeof descriptor.node === "string";
    case "append":
    case "sum":
    case "switch":
      return Array.isArray(operandsOf(descriptor)) && operandsOf(descriptor).length > 0;
    case "scale":
      return Number.isFinite(descriptor.factor);
    case "const":
      return typeof descriptor.value === "number" && isWithin(descriptor.dim, 1, MAX_DIMENSION);
    case "offset":
      return isOffset(descriptor.t) && isOffset(descriptor.x);
    case "round":
      return isWithin(descriptor.modulus, 1, MAX_MODULUS);
    case "replaceIndex":
      return ["t", "x"].includes(descriptor.variable) && isOffset(descriptor.value);
    case "ifDefined":
    case "failover":
      return true;
    default:
      return false;
  }
}
