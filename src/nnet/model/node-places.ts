/** The line of its config on which each node was declared. It is kept apart, since it is no part of the network. */

import type { InputLocation } from "../../base/errors.js";
import type { NetworkNode } from "./network.js";

const lines = new WeakMap<NetworkNode, number>();

export function declaredOn(line: number, node: NetworkNode): NetworkNode {
  lines.set(node, line);
  return node;
}

/** Empty for a node that came from no config. */
export function placeOf(node: NetworkNode | undefined): InputLocation {
  const line = node && lines.get(node);
  return line ? { line } : {};
}
