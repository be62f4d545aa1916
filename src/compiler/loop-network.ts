/** The changes that make a network fit for a loop. */

import { operandsOf, withOperands } from "../nnet/descriptor.js";
import type { Descriptor, Network, NetworkNode } from "../nnet/network.js";
import { derivedNetwork } from "./check-network.js";
import { NetworkEditor } from "./network-editor.js";

/** ReplaceIndex(…, t, 0) becomes Round(…, period). Only the i-vector is read at a fixed time in a network that streams. */
export function withIvectorPeriod(network: Network, period: number): Network {
  const rewrite = (descriptor: Descriptor): Descriptor => {
    const operands = operandsOf(descriptor).map(rewrite);
    const fixesTime = descriptor.kind === "replaceIndex" && descriptor.variable === "t";
    return fixesTime ? { kind: "round", source: operands[0], modulus: period } : withOperands(descriptor, operands);
  };
  const nodes = new Map<string, NetworkNode>();
  for (const [name, node] of network.nodes) {
    nodes.set(name, "input" in node ? { ...node, input: rewrite(node.input) } : node);
  }
  return derivedNetwork({ nodes, components: network.components });
}

/**
 * A loop assembles a component's feed again in each step. If it has optional parts, later frames may have come by
 * then and would change rows that were already used. So such a feed gets a node, whose rows can be carried.
 */
export function withOptionalFeedsKept(network: Network): Network {
  const isOptional = (descriptor: Descriptor): boolean =>
    descriptor.kind === "ifDefined" || descriptor.kind === "failover" || operandsOf(descriptor).some(isOptional);
  const editor = new NetworkEditor(network);
  for (const node of network.nodes.values()) {
    if (node.kind !== "component" || !network.components.get(node.component)?.visitInputs) continue;
    if (isOptional(node.input)) editor.set({ ...node, input: editor.setIdentity(`${node.name} feed`, node.input) });
  }
  return editor.finish();
}
