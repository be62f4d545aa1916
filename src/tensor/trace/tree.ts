/** The arguments and results of a traced function: tensors and plain values, nested in arrays, objects and maps. */

import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import { Resource } from "../memory/resource.js";
import { refOf, type StorageRef } from "../memory/storage-ref.js";
import { PackedWeights } from "../packed-weights.js";
import { Tensor } from "../tensor.js";
import { TriangleMatrix } from "../triangle-matrix.js";

const MAX_DEPTH = 64;

/** Two trees that have the same `structure` and `values` differ only in their `tensors`. */
export class Flattened {
  /** Each container's kind, size and keys, in the order of a walk. */
  readonly structure: unknown[] = [];
  readonly values: unknown[] = [];
  /** With packed weights and triangle matrices. */
  readonly tensors: Resource[] = [];

  /** `what` names the tree, for messages. */
  constructor(tree: unknown, what: string) {
    this.#add(tree, what, 0);
  }

  #add(node: unknown, what: string, depth: number): void {
    const { structure } = this;
    if (depth > MAX_DEPTH) throw new ArgumentError(`The ${what} of a traced function nest too deeply, or in a circle`);
    // A tensor has many prototypes, which makes `instanceof` a good part of a small call's time.
    const ref = refOf(node);
    if (ref) {
      this.tensors.push(node as Resource);
      structure.push(ref.kind);
      if (ref.kind === "tensor") return;
      if (node instanceof PackedWeights) structure.push(node.layout.format, ...node.layout.shape);
      else structure.push((node as TriangleMatrix).kind);
    } else if (node === null || (typeof node !== "object" && typeof node !== "function")) {
      structure.push(undefined);
      this.values.push(node);
    } else if (Array.isArray(node)) {
      structure.push(node.length);
      for (let i = 0; i < node.length; i++) this.#add(node[i], what, depth + 1);
    } else if (isPlain(node)) {
      const keys = Object.keys(node);
      structure.push(Object, keys.length);
      for (const key of keys) {
        structure.push(key);
        this.#add(node[key], what, depth + 1);
      }
    } else if (node instanceof Map) {
      structure.push(Map);
      this.#add([...node], what, depth + 1);
    } else {
      throw new ArgumentError(
        `The ${what} of a traced function cannot hold ${describe(node)}, since a change inside it would be missed. ` +
          "Use tensors, numbers, strings and flags, in arrays, plain objects and maps",
      );
    }
  }
}

/** Of this realm or another. */
function isPlain(node: object): node is Record<string, unknown> {
  const prototype = Object.getPrototypeOf(node);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function sameItems(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!Object.is(a[i], b[i])) return false;
  return true;
}

/** A function that makes copies of a tree which `Flattened` accepts, with other tensors in the same order. */
export function builderOf(tree: unknown): (tensors: readonly Resource[]) => unknown {
  let count = 0;
  const visit = (node: unknown): ((tensors: readonly Resource[]) => unknown) => {
    if (node instanceof Resource) {
      const position = count++;
      return (tensors) => tensors[position];
    }
    if (node === null || typeof node !== "object") return () => node;
    if (node instanceof Map) {
      const entries = visit([...node]);
      return (tensors) => new Map(entries(tensors) as [unknown, unknown][]);
    }
    const parts = Array.from(Array.isArray(node) ? node : Object.values(node), visit);
    if (Array.isArray(node)) return (tensors) => parts.map((part) => part(tensors));
    const keys = Object.keys(node);
    const blank = Object.fromEntries(keys.map((key) => [key, undefined as unknown]));
    return (tensors) => {
      const copy = { ...blank };
      for (let i = 0; i < keys.length; i++) copy[keys[i]] = parts[i](tensors);
      return copy;
    };
  };
  return visit(tree);
}

/** A tensor, packed matrix or triangle matrix such as `like`, on other memory. */
export function wrapLike(like: Resource, ref: StorageRef): Resource {
  if (ref.kind === "tensor") return new Tensor(ref);
  if (like instanceof PackedWeights) return new PackedWeights(ref, like.layout);
  return new TriangleMatrix(ref, (like as TriangleMatrix).kind);
}
