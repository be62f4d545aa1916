/**
 * A recurrent layer multiplies Append(input, its own last output) by one matrix, a frame at a time. Most of
 * that matrix belongs to the input, which is known for all frames in advance. This splits such a node in two,
 * so that the input's half is one large product before the loop. The halves do not learn: it is for inference.
 */

import type { HostMatrix } from "../base/host-matrix.js";
import { narrow, transpose } from "../base/layout.js";
import type { Behaviour, Emitter } from "../nnet/components/component.js";
import { appendedParts, referencedNodes } from "../nnet/descriptor.js";
import { descriptorDim } from "../nnet/dimensions.js";
import type { Descriptor, Network } from "../nnet/network.js";
import type { View } from "../ops/view.js";
import { Graph } from "./graph.js";
import { NetworkEditor } from "./network-editor.js";

const AFFINE_TYPES = new Set(["AffineComponent", "NaturalGradientAffineComponent", "LinearComponent"]);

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
      const behaviour = partialAffine(weights, half, recurrent ? undefined : bias);
      const input: Descriptor = { kind: "append", parts: half.map(({ descriptor }) => descriptor) };
      return editor.setComponent(`${node.name} ${recurrent ? "loop" : "hoisted"}`, component.type, behaviour, input);
    });
    editor.setIdentity(node.name, { kind: "sum", terms });
    changed = true;
  }
  return changed ? editor.finish() : network;
}

/** The product of the appended `parts` with their own columns of `weights`. Each is a tap, so nothing is copied. */
function partialAffine(weights: HostMatrix, parts: readonly Part[], bias?: Float32Array): Behaviour {
  let inputDim = 0;
  const taps = parts.map(({ offset, dim }) => {
    const start = inputDim;
    inputDim += dim;
    return {
      columnsOf: (input: View) => narrow(input, 1, start, dim),
      factor: (ops: Emitter) => narrow(ops.parameter(weights), 1, offset, dim),
    };
  });
  return {
    inputDim,
    outputDim: weights.rows,
    forward({ ops, input, output }) {
      const factors = taps.map(({ factor }) => transpose(factor(ops)));
      ops.gemm(
        output,
        taps.map(({ columnsOf }) => columnsOf(input)),
        factors,
        bias && { bias: ops.parameter(bias) },
      );
    },
    backward({ ops, outputDeriv, inputDeriv }) {
      if (inputDeriv)
        for (const { columnsOf, factor } of taps) ops.gemm(columnsOf(inputDeriv), [outputDeriv], [factor(ops)]);
    },
  };
}
