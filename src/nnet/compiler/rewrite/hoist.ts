/**
 * A rewrite for inference. A recurrent layer multiplies Append(input, its own last output) by one matrix, a frame
 * at a time. But the input is known for all frames in advance. So such a node is split in two, and the input's share
 * is hoisted out of the recurrence as one large product.
 */

import type { HostMatrix } from "../../../base/host-matrix.js";
import { narrow, transpose } from "../../../base/layout.js";
import type { Behaviour } from "../../components/core/component.js";
import { appendedParts, referencedNodes } from "../../model/descriptor.js";
import { descriptorDim } from "../../model/dimensions.js";
import type { Descriptor, Network } from "../../model/network.js";
import { Graph } from "../graph/graph.js";
import { NetworkEditor, noBackward } from "./network-editor.js";

const AFFINE_TYPES = new Set(["AffineComponent", "NaturalGradientAffineComponent", "LinearComponent"]);

/** An appended part of a node's input, and the columns of the weights that multiply it. */
interface Part {
  readonly descriptor: Descriptor;
  readonly offset: number;
  readonly dim: number;
  readonly recurrent: boolean;
}

export function hoistRecurrentInputs(network: Network): Network {
  const graph = Graph.of(network);
  const editor = new NetworkEditor(network);
  let changed = false;
  for (const node of network.nodes.values()) {
    if (node.kind !== "component") continue;
    const { epoch, component } = graph.nodeVertex(node.name);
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
      const behaviour = partialAffine(weights, half, recurrent ? undefined : bias);
      const input: Descriptor = { kind: "append", parts: half.map(({ descriptor }) => descriptor) };
      return editor.setComponent(`${node.name} ${recurrent ? "loop" : "hoisted"}`, component.type, behaviour, input);
    });
    editor.setIdentity(node.name, { kind: "sum", terms });
    changed = true;
  }
  return changed ? editor.finish() : network;
}

/** Multiplies the appended `parts` by their own columns of `weights`, read in place as the taps of one gemm. */
function partialAffine(weights: HostMatrix, parts: readonly Part[], bias?: Float32Array): Behaviour {
  const starts = [0];
  for (const [i, { dim }] of parts.entries()) starts.push(starts[i] + dim);
  return {
    inputDim: starts[parts.length],
    outputDim: weights.rows,
    forward({ ops, input, output }) {
      const inputs = parts.map(({ dim }, i) => narrow(input, 1, starts[i], dim));
      const factors = parts.map(({ offset, dim }) => transpose(narrow(ops.parameter(weights), 1, offset, dim)));
      ops.gemm(output, inputs, factors, bias && { bias: ops.parameter(bias) });
    },
    backward: noBackward,
  };
}
