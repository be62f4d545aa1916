/** The matrices of affine, linear and TDNN layers. They are nearly all of a network's bytes, and inference only multiplies by them. */

import type { HostMatrix } from "../../base/host-matrix.js";
import { affine, linear, naturalGradientAffine } from "../components/affine.js";
import type { Component } from "../components/core/component.js";
import { QuantizedMatrix } from "../components/core/quantized-matrix.js";
import { tdnn } from "../components/tdnn.js";
import { mapFields, withOwnFloats } from "./map-fields.js";
import type { Network } from "./network.js";

const TYPES = new Set([affine, naturalGradientAffine, linear, tdnn].map(({ type }) => type));

/** Each such layer, with its matrix. */
export function layerWeights({ components }: Network): [Component, HostMatrix][] {
  const layers = [...components.values()].filter(({ type }) => TYPES.has(type));
  return layers.map((layer) => [layer, layer.parameters?.weights as HostMatrix]);
}

/** The memory that the matrices lie in. It may be that of a whole file. */
export function layerBuffers(network: Network): ArrayBufferLike[] {
  return layerWeights(network).map(([, it]) => (it instanceof QuantizedMatrix ? it.integers : it.data).buffer);
}

/** A copy that shares only these matrices with the network, and so with the file that it was read from. */
export function sharingOnlyLayerWeights(network: Network): Network {
  const shared = new Set<unknown>(layerWeights(network).map(([, weights]) => weights));
  return mapFields(network, (value) => (shared.has(value) ? value : withOwnFloats(value)));
}
