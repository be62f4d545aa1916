/** The rewrites that let a network stream. */

import { operandsOf, withOperands } from "../../model/descriptor.js";
import type { Descriptor, Network, NetworkNode } from "../../model/network.js";
import { derivedNetwork } from "../graph/check-network.js";
import { NetworkEditor } from "../rewrite/network-editor.js";

/**
 * Makes the network read an i-vector for each `period` frames: ReplaceIndex(…, t, 0) becomes Round(…, period). A
 * network that streams reads nothing else at a fixed time.
 */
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
 * A feed is not a node, so its rows are not carried but put together again in each chunk. An optional part that was
 * absent may have arrived by then, which would change a row that was already used. So such a feed becomes a node.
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
