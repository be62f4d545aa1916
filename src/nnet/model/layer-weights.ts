/** The matrices of affine, linear and TDNN layers. They are nearly all of a network's bytes, and inference only multiplies by them. */

import type { HostMatrix } from "../../base/host-matrix.js";
import { affine, linear, naturalGradientAffine } from "../components/affine.js";
import type { Component } from "../components/core/component.js";
import { QuantizedMatrix } from "../components/core/quantized-matrix.js";
import { fieldsOf, partsOf, withFields, withParts } from "../components/registry.js";
import { tdnn } from "../components/tdnn.js";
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
  return mapFields(network, (value) => (shared.has(value) ? value : copyOf(value)));
}

/** Copies a vector, or a matrix of floats. Any other field holds none of the file's bytes. */
export function copyOf(value: unknown): unknown {
  if (value instanceof Float32Array) return value.slice();
  if (value instanceof QuantizedMatrix || !(value instanceof Object && "data" in value)) return value;
  return { ...value, data: copyOf(value.data) };
}

export function mapFields({ nodes, components }: Network, map: (value: unknown) => unknown): Network {
  const mapPart = (part: Component) =>
    withFields(part, Object.fromEntries(Object.entries(fieldsOf(part)).map(([key, value]) => [key, map(value)])));
  const mapped = Array.from(components, ([name, it]) => [name, withParts(it, partsOf(it).map(mapPart))] as const);
  return { nodes, components: new Map(mapped) };
}
