/** Making a network anew, with other values in its components' fields. */

import type { Component } from "../components/core/component.js";
import { QuantizedMatrix } from "../components/core/quantized-matrix.js";
import { fieldsOf, partsOf, withFields, withParts } from "../components/registry.js";
import type { Network } from "./network.js";

/** Copies a vector, or a matrix of floats. Any other field holds none of the file's bytes. */
export function withOwnFloats(value: unknown): unknown {
  if (value instanceof Float32Array) return value.slice();
  if (value instanceof QuantizedMatrix || !(value instanceof Object && "data" in value)) return value;
  return { ...value, data: withOwnFloats(value.data) };
}

export function mapFields({ nodes, components }: Network, map: (value: unknown) => unknown): Network {
  const mapPart = (part: Component) =>
    withFields(part, Object.fromEntries(Object.entries(fieldsOf(part)).map(([key, value]) => [key, map(value)])));
  const mapped = Array.from(components, ([name, it]) => [name, withParts(it, partsOf(it).map(mapPart))] as const);
  return { nodes, components: new Map(mapped) };
}
