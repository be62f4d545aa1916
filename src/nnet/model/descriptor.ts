/** Questions about a descriptor that need no network. */

import { quote } from "../../base/describe.js";
import { LimitError, NetworkError } from "../../base/errors.js";
import { lcm } from "../../base/gcd.js";
import { MAX_MODULUS } from "../base/limits.js";
import type { Descriptor } from "./network.js";

/** The descriptors directly inside this one. */
export function operandsOf(descriptor: Descriptor): readonly Descriptor[] {
  switch (descriptor.kind) {
    case "node":
    case "const":
      return [];
    case "append":
      return descriptor.parts;
    case "sum":
      return descriptor.terms;
    case "switch":
      return descriptor.sources;
    case "failover":
      return [descriptor.source, descriptor.fallback];
    default:
      return [descriptor.source];
  }
}

/** A copy of the descriptor with other operands. */
export function withOperands(descriptor: Descriptor, operands: readonly Descriptor[]): Descriptor {
  switch (descriptor.kind) {
    case "node":
    case "const":
      return descriptor;
    case "append":
      return { ...descriptor, parts: operands };
    case "sum":
      return { ...descriptor, terms: operands };
    case "switch":
      return { ...descriptor, sources: operands };
    case "failover":
      return { ...descriptor, source: operands[0], fallback: operands[1] };
    default:
      return { ...descriptor, source: operands[0] };
  }
}

/**
 * The column ranges of a descriptor, left to right, none of which contains an Append. Other forms act on
 * each range by itself: Offset(Append(a, b), 1) gives Offset(a, 1) and Offset(b, 1).
 */
export function appendedParts(descriptor: Descriptor): Descriptor[] {
  const operands = operandsOf(descriptor).map(appendedParts);
  if (descriptor.kind === "append") return operands.flat();
  if (operands.length === 0) return [descriptor];
  if (operands.some((parts) => parts.length !== operands[0].length)) {
    const counts = operands.map((parts) => parts.length).join(", ");
    throw new NetworkError(
      `The operands of ${quote(formatDescriptor(descriptor))} append different numbers of parts: ${counts}`,
    );
  }
  const part = (index: number) => operands.map((parts) => parts[index]);
  return operands[0].map((_, index) => withOperands(descriptor, part(index)));
}

/**
 * An equivalent descriptor in the only order of nesting that Kaldi reads: Append outermost, then Sum, Failover,
 * IfDefined and Const, then the forms that change the index, and Scale directly round a node.
 */
export function inKaldiOrder(descriptor: Descriptor): Descriptor {
  const parts = appendedParts(descriptor).map((part) => pushInward(part, 1, (leaf) => leaf));
  return parts.length === 1 ? parts[0] : { kind: "append", parts };
}

/** Moves a factor, and the changes of index that `reindex` applies, as far into `descriptor` as they go. */
function pushInward(descriptor: Descriptor, factor: number, reindex: (leaf: Descriptor) => Descriptor): Descriptor {
  switch (descriptor.kind) {
    case "node":
      return reindex(factor === 1 ? descriptor : { kind: "scale", factor, source: descriptor });
    case "const":
      return { ...descriptor, value: factor * descriptor.value };
    case "scale":
      return pushInward(descriptor.source, factor * descriptor.factor, reindex);
    case "offset":
    case "round":
    case "replaceIndex":
      return pushInward(descriptor.source, factor, (source) => reindex({ ...descriptor, source }));
    case "switch": {
      const sources = descriptor.sources.map((source) => pushInward(source, factor, (leaf) => leaf));
      if (sources.some(({ kind }) => ["sum", "failover", "ifDefined", "const"].includes(kind))) {
        throw new NetworkError("Kaldi allows no Sum, Failover, IfDefined or Const inside a Switch");
      }
      return reindex({ ...descriptor, sources });
    }
    default:
      return withOperands(
        descriptor,
        operandsOf(descriptor).map((operand) => pushInward(operand, factor, reindex)),
      );
  }
}

/** The nodes that a descriptor reads, each once, in order of appearance. */
export function referencedNodes(descriptor: Descriptor): string[] {
  const names = new Set<string>();
  const visit = (inner: Descriptor): void => {
    if (inner.kind === "node") names.add(inner.node);
    else operandsOf(inner).forEach(visit);
  };
  visit(descriptor);
  return [...names];
}

/** The least period that is a multiple of all these. */
export function commonModulus(moduli: readonly number[]): number {
  return moduli.reduce((common, modulus) => {
    const multiple = lcm(common, modulus);
    if (multiple <= MAX_MODULUS) return multiple;
    throw new LimitError(`The network repeats only every ${multiple} frames or more; the limit is ${MAX_MODULUS}`);
  }, 1);
}

/** The period in t of a descriptor. It decides chunk sizes, so as in Kaldi it ignores any period inside a Round. */
export function descriptorModulus(descriptor: Descriptor): number {
  if (descriptor.kind === "round") return descriptor.modulus;
  if (descriptor.kind === "replaceIndex") return 1;
  const own = descriptor.kind === "switch" ? descriptor.sources.length : 1;
  return commonModulus([own, ...operandsOf(descriptor).map(descriptorModulus)]);
}

/** The descriptor as a config file has it. */
export function formatDescriptor(descriptor: Descriptor): string {
  const inner = operandsOf(descriptor).map(formatDescriptor).join(", ");
  switch (descriptor.kind) {
    case "node":
      return descriptor.node;
    case "const":
      return `Const(${descriptor.value}, ${descriptor.dim})`;
    case "scale":
      return `Scale(${descriptor.factor}, ${inner})`;
    case "offset":
      return `Offset(${inner}, ${descriptor.t}${descriptor.x === 0 ? "" : `, ${descriptor.x}`})`;
    case "round":
      return `Round(${inner}, ${descriptor.modulus})`;
    case "replaceIndex":
      return `ReplaceIndex(${inner}, ${descriptor.variable}, ${descriptor.value})`;
    default:
      return `${descriptor.kind[0].toUpperCase()}${descriptor.kind.slice(1)}(${inner})`;
  }
}
