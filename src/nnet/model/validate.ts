/** What must hold of any network, wherever it came from. Whether its outputs can be computed is the compiler's question. */

import { describe, quote } from "../../base/describe.js";
import { ArgumentError, FormatError, LimitError, NetworkError } from "../../base/errors.js";
import { locate } from "../../base/locate.js";
import { MAX_DIMENSION, MAX_NODES } from "../base/limits.js";
import { commonModulus, descriptorModulus, inKaldiOrder, referencedNodes } from "./descriptor.js";
import { componentOf, descriptorDim, nodeDim } from "./dimensions.js";
import type { Network, NetworkNode } from "./network.js";
import { placeOf } from "./node-places.js";

/** The period in t of the network's structure: shifting a request by a multiple of it changes nothing else. */
export function networkModulus(network: Network): number {
  return commonModulus(
    [...network.nodes.values()].map((node) => ("input" in node ? descriptorModulus(node.input) : 1)),
  );
}

/** Adds a node or a component that a file declares. */
export function addNamed<T extends { readonly name: string }>(items: Map<string, T>, what: string, item: T): void {
  if (items.has(item.name)) throw new FormatError(`Two ${what} are named ${quote(item.name)}`);
  checkCount(items.size + 1, what);
  items.set(item.name, item);
}

function checkCount(count: number, what: string): void {
  if (count > MAX_NODES) throw new LimitError(`The network has more ${what} than the limit of ${MAX_NODES}`);
}

export function checkIsNetwork(what: string, network: Network): void {
  if (network?.nodes instanceof Map && network.components instanceof Map) return;
  throw new ArgumentError(`${what} must be a network, as parseConfig gives, not ${describe(network)}`);
}

export function validateNetwork(network: Network): void {
  const nodes = [...network.nodes.values()];
  checkCount(nodes.length, "nodes");
  checkCount(network.components.size, "components");
  for (const kind of ["input", "output"]) {
    if (!nodes.some((node) => node.kind === kind)) throw new NetworkError(`The network has no ${kind}-node`);
  }
  // Dimensions are looked up through references, so all of those are checked first.
  for (const check of [checkReferences, checkDimensions]) {
    for (const node of nodes) {
      try {
        check(network, node);
      } catch (error) {
        const named = error instanceof NetworkError && `Node ${JSON.stringify(node.name)}: ${error.message}`;
        throw locate(named ? new NetworkError(named) : error, placeOf(node));
      }
    }
  }
  networkModulus(network);
}

function checkReferences(network: Network, node: NetworkNode): void {
  if (node.kind === "input") return;
  for (const name of node.kind === "dimRange" ? [node.source] : referencedNodes(node.input)) {
    const kind = network.nodes.get(name)?.kind;
    if (!kind) throw new NetworkError(`There is no node named ${quote(name)}`);
    if (kind === "output") throw new NetworkError(`It reads ${quote(name)}, but an output-node cannot be read`);
    if (kind === "dimRange" && node.kind === "dimRange") {
      throw new NetworkError(`It takes columns of ${quote(name)}, which is itself a dim-range-node`);
    }
  }
  if (node.kind !== "component") return;
  componentOf(network, node);
  if (network.nodes.has(`${node.name}_input`)) {
    throw new NetworkError(
      `Kaldi keeps the name ${quote(`${node.name}_input`)} for its input, but another node has it`,
    );
  }
}

function checkDimensions(network: Network, node: NetworkNode): void {
  if (node.kind === "input") return;
  if (node.kind === "dimRange") {
    const available = nodeDim(network, node.source);
    if (node.offset >= 0 && node.offset + node.dim <= available) return;
    throw new NetworkError(
      `It takes ${node.dim} columns from ${node.offset} on, but ${quote(node.source)} has ${available}`,
    );
  }
  const dim = descriptorDim(network, node.input);
  // Throws if the operands of a Sum, say, have the same width but are appended from parts of different widths.
  descriptorDim(network, inKaldiOrder(node.input));
  if (dim > MAX_DIMENSION)
    throw new LimitError(`Node ${quote(node.name)}: Its input has ${dim} columns, past the limit of ${MAX_DIMENSION}`);
  if (node.kind === "output") return;
  const { inputDim } = componentOf(network, node);
  if (dim !== inputDim) {
    throw new NetworkError(`Its input has ${dim} columns, but component ${quote(node.component)} takes ${inputDim}`);
  }
}
