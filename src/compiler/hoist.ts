/**
 * A recurrent layer multiplies Append(input, its own last output) by one matrix, a frame at a time. Most of
 * that matrix belongs to the input, which is known for all frames in advance. This splits such a node in two,
 * so that the input's half is one large product before the loop. The halves are copies: it is for inference.
 */

import type { HostMatrix } from "../base/host-matrix.js";
import { affineBehaviour } from "../nnet/components/affine.js";
import type { Behaviour, Component } from "../nnet/components/component.js";
import { appendedParts, referencedNodes } from "../nnet/descriptor.js";
import { descriptorDim } from "../nnet/dimensions.js";
import type { Descriptor, Network } from "../nnet/network.js";
import { Graph } from "./graph.js";

const AFFINE_TYPES = new Set(["AffineComponent", "NaturalGradientAffineComponent", "LinearComponent"]);

interface Part {
  readonly descriptor: Descriptor;
  readonly offset: number;
  readonly dim: number;
  readonly recurrent: boolean;
}

export function hoistRecurrentInputs(network: Network): Network {
  const graph = Graph.of(network);
  const nodes = new Map(network.nodes);
  const components = new Map(network.components);
  // No name in a file can have a space, so these are free.
  const addNode = (name: string, type: string, behaviour: Behaviour, input: Descriptor, node = name): Descriptor => {
    components.set(name, { ...behaviour, name, type });
    nodes.set(node, { kind: "component", name: node, component: name, input });
    return { kind: "node", node };
  };

  for (const node of network.nodes.values()) {
    if (node.kind !== "component") continue;
    const { epoch, component } = graph.holder(node.name);
    if (!component || !AFFINE_TYPES.has(component.type) || graph.epochs[epoch].length === 1) continue;
    let offset = 0;
    const parts = appendedParts(node.input).map((descriptor): Part => {
      const dim = descriptorDim(network, descriptor);
      const recurrent = referencedNodes(descriptor).some((name) => graph.columnsOf(name).source.epoch === epoch);
      offset += dim;
      return { descriptor, offset: offset - dim, dim, recurrent };
    });
    if (parts.every(({ recurrent }) => recurrent)) continue;

    const { weights, bias } = component.parameters as { weights: HostMatrix; bias?: Float32Array };
    const terms = [true, false].map((recurrent) => {
      const half = parts.filter((part) => part.recurrent === recurrent);
      const behaviour = affineBehaviour(columnsOf(weights, half), recurrent ? undefined : bias);
      const input: Descriptor = { kind: "append", parts: half.map(({ descriptor }) => descriptor) };
      return addNode(`${node.name} ${recurrent ? "loop" : "hoisted"}`, component.type, behaviour, input);
    });
    addNode(`${node.name} sum`, "NoOpComponent", identity(component), { kind: "sum", terms }, node.name);
  }
  return nodes.size === network.nodes.size ? network : { nodes, components };
}

function columnsOf(matrix: HostMatrix, parts: readonly Part[]): HostMatrix {
  const cols = parts.reduce((sum, { dim }) => sum + dim, 0);
  const data = new Float32Array(matrix.rows * cols);
  let filled = 0;
  for (let start = 0; start < matrix.data.length; start += matrix.cols) {
    for (const { offset, dim } of parts) {
      data.set(matrix.data.subarray(start + offset, start + offset + dim), filled);
      filled += dim;
    }
  }
  return { rows: matrix.rows, cols, data };
}

function identity({ outputDim }: Component): Behaviour {
  return {
    inputDim: outputDim,
    outputDim,
    forward: ({ ops, input, output }) => void ops.map("copy", output, input),
    backward: ({ ops, outputDeriv, inputDeriv }) => inputDeriv && ops.map("copy", inputDeriv, outputDeriv),
  };
}
