/**
 * A rewrite for inference. Many nodes only post-process the one before: ReLU, batch-norm, dropout. Each such chain
 * becomes one node, whose component runs them in turn and in place. The ops are the same, but the compiler has far
 * fewer rows and commands to handle.
 */

import type { Behaviour, Component } from "../../components/core/component.js";
import { referencedNodes } from "../../model/descriptor.js";
import { componentOf } from "../../model/dimensions.js";
import type { ComponentNode, Network } from "../../model/network.js";
import { TEST_MODE } from "../computation/computation.js";
import { traitsOf } from "../computation/traits.js";
import { Graph } from "../graph/graph.js";
import { ancestryOf } from "../graph/vertex.js";
import { NetworkEditor, noBackward } from "./network-editor.js";

/** A chain takes the name of its last node. Nothing is joined on after `output`, so it can still be asked for. */
export function joinChains(network: Network, output: string): Network {
  const graph = Graph.of(network);
  const used = ancestryOf([graph.outputVertex(output)]);
  const readers = new Map([[output, 1]]);
  for (const node of network.nodes.values()) {
    const sources = node.kind === "input" ? [] : node.kind === "dimRange" ? [node.source] : referencedNodes(node.input);
    for (const name of sources) readers.set(name, (readers.get(name) ?? 0) + 1);
  }

  // From a node to its only reader, where that can work in place on its rows.
  const followers = new Map<ComponentNode, ComponentNode>();
  for (const node of network.nodes.values()) {
    if (node.kind !== "component" || node.input.kind !== "node" || !used.has(graph.nodeVertex(node.name))) continue;
    const source = network.nodes.get(node.input.node);
    if (source?.kind !== "component" || readers.get(source.name) !== 1) continue;
    const component = componentOf(network, node);
    const keepsShape = !component.visitInputs && component.inputDim === component.outputDim;
    if (keepsShape && traitsOf(component, TEST_MODE).propagateInPlace) followers.set(source, node);
  }

  const editor = new NetworkEditor(network);
  const following = new Set(followers.values());
  for (const head of followers.keys()) {
    if (following.has(head)) continue;
    const chain = [head];
    for (let node = followers.get(head); node; node = followers.get(node)) chain.push(node);
    for (const { name } of chain.slice(0, -1)) editor.remove(name);
    const behaviour = inTurn(chain.map((node) => componentOf(network, node)));
    editor.setComponent(chain[chain.length - 1].name, "CompositeComponent", behaviour, head.input);
  }
  return editor.finish();
}

function inTurn([first, ...rest]: readonly Component[]): Behaviour {
  return {
    inputDim: first.inputDim,
    outputDim: first.outputDim,
    visitInputs: first.visitInputs?.bind(first),
    forward(context) {
      first.forward(context);
      const inPlace = { ...context, rows: { indexes: context.rows.indexes }, input: context.output };
      for (const component of rest) component.forward(inPlace);
    },
    backward: noBackward,
  };
}
