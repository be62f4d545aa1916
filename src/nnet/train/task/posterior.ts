/** Cross-entropy reads an output as the logits of a posterior. This finds those logits, or refuses an output that has none. */

import { quote } from "../../../base/describe.js";
import { NetworkError } from "../../../base/errors.js";
import { naturalGradientAffine } from "../../components/affine.js";
import type { Component } from "../../components/core/component.js";
import { logSoftmax, softmax } from "../../components/nonlinearity.js";
import { fieldsOf, partsOf } from "../../components/registry.js";
import { referencedNodes } from "../../model/descriptor.js";
import { nodeDim } from "../../model/dimensions.js";
import type { Descriptor, Network, OutputNode } from "../../model/network.js";

/** The network without a final softmax. The loss has its own, whose derivative is simpler and more exact. */
export function withLogitsAt(network: Network, output: OutputNode): Network {
  const input = withoutSoftmax(network, output.input);
  if (input) return { ...network, nodes: new Map(network.nodes).set(output.name, { ...output, input }) };

  const name = quote(output.name);
  const lastLayers = lastLayersOf(network, output);
  if (lastLayers.some(({ type }) => type === softmax.type)) {
    throw new NetworkError(
      `Cross-entropy needs logits or log-probabilities, but ${name} is made from a softmax: use a LogSoftmaxComponent`,
    );
  }
  if (lastLayers.some(({ type }) => type === logSoftmax.type) || !isChainOutput(network, output, lastLayers)) {
    return network;
  }
  throw new NetworkError(
    `${name} is the output of a chain model: its scores are no posterior, and cross-entropy would ruin them for decoding. ` +
      `Use the loss "squared-error", with scores as targets. To train a classifier, end it in a LogSoftmaxComponent`,
  );
}

/** Undefined unless the descriptor is a softmax or a log-softmax, perhaps delayed, as in Kaldi's LSTM recipes. */
function withoutSoftmax(network: Network, descriptor: Descriptor): Descriptor | undefined {
  if (descriptor.kind === "offset") {
    const source = withoutSoftmax(network, descriptor.source);
    return source && { ...descriptor, source };
  }
  const node = descriptor.kind === "node" ? network.nodes.get(descriptor.node) : undefined;
  if (node?.kind !== "component") return undefined;
  const type = network.components.get(node.component)?.type;
  return type === logSoftmax.type || type === softmax.type ? node.input : undefined;
}

function lastLayersOf({ nodes, components }: Network, output: OutputNode): Component[] {
  return referencedNodes(output.input).flatMap((name) => {
    const node = nodes.get(name);
    return node?.kind === "component" ? partsOf(components.get(node.component) as Component).slice(-1) : [];
  });
}

/**
 * A network does not record how it was trained, so this goes by the marks of Kaldi's chain recipes: a twin output for
 * cross-entropy; or Kaldi's own kind of output layer, in a network with a "prefinal-chain" layer or with the statistics
 * of a nonlinearity, which only Kaldi's trainer gathers. Kaldi's cross-entropy recipes all end in a log-softmax.
 */
function isChainOutput(network: Network, { name }: OutputNode, lastLayers: readonly Component[]): boolean {
  const twin = `${name}-xent`;
  if (network.nodes.get(twin)?.kind === "output" && nodeDim(network, twin) === nodeDim(network, name)) return true;
  const isMark = (component: Component) => {
    const { valueAvg, count } = fieldsOf(component);
    return component.name.startsWith("prefinal-chain") || (valueAvg !== undefined && Number(count) > 0);
  };
  const endsAsInKaldi = lastLayers.some(({ type }) => type === naturalGradientAffine.type);
  return endsAsInKaldi && [...network.components.values()].some(isMark);
}
