/** Finds nodes that read their own row, which no request can compute. Cycles through time are the compiler's question. */

import { quote } from "../../base/describe.js";
import { NetworkError } from "../../base/errors.js";
import { operandsOf } from "./descriptor.js";
import { componentOf } from "./dimensions.js";
import type { Descriptor, Network, NetworkNode } from "./network.js";
import { placeOf } from "./node-places.js";

export function checkCycles(network: Network): void {
  const finished = new Set<string>();
  // A depth-first search with a stack of its own, since a chain of nodes can be longer than the call stack.
  const stack = [...network.nodes.keys()].reverse();
  const open = new Set<string>();
  for (let name = stack.at(-1); name !== undefined; name = stack.at(-1)) {
    if (finished.has(name) || open.delete(name)) {
      finished.add(name);
      stack.pop();
      continue;
    }
    open.add(name);
    for (const source of sameRowSources(network, network.nodes.get(name) as NetworkNode)) {
      if (open.has(source)) throw cycleError(network, source, name);
      stack.push(source);
    }
  }
}

function cycleError(network: Network, node: string, reader: string): NetworkError {
  const through = reader === node ? "" : ` through ${quote(reader)}`;
  const message = `Node ${quote(node)} depends on itself${through}: a cycle of nodes needs an Offset in time`;
  return new NetworkError(message).locate(placeOf(network.nodes.get(node)));
}

function sameRowSources(network: Network, node: NetworkNode): string[] {
  if (node.kind === "dimRange") return [node.source];
  if (node.kind === "input" || (node.kind === "component" && componentOf(network, node).visitInputs)) return [];
  return alwaysRead(node.input);
}

/** The nodes whose row of the same index a descriptor reads, whatever the index. */
function alwaysRead(descriptor: Descriptor): string[] {
  switch (descriptor.kind) {
    case "node":
      return [descriptor.node];
    case "offset":
      return descriptor.t === 0 && descriptor.x === 0 ? alwaysRead(descriptor.source) : [];
    case "append":
    case "sum":
    case "scale":
    case "ifDefined":
      return operandsOf(descriptor).flatMap(alwaysRead);
    default:
      return [];
  }
}
