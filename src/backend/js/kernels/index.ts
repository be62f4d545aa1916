/**
 * The reference loops, by which the other backends' kernels are judged. They are here and not in the ops' definitions so
 * that a program loads them only with this backend. An extension's are in its definitions, which load with their entry.
 */

import type { ExtensionDefinition } from "../../../ops/definition.js";
import type { ExtensionOps } from "../../../ops/extensions.js";
import { definitionOf, type KernelTable, type Op, type OpKind } from "../../../ops/op.js";
import { scan, softmax } from "./along-rows.js";
import { map, reduce } from "./expressions.js";
import { gemm } from "./gemm.js";
import { pack } from "./pack.js";
import { normal, uniform } from "./random.js";
import { addRowsMulti, checkIndexes, copyRows, scatterRows } from "./rows.js";
import { searchSorted, sort, topk } from "./sorting.js";

const REFERENCES: KernelTable<void, Exclude<OpKind, keyof ExtensionOps>> = {
  map,
  reduce,
  gemm,
  pack,
  softmax,
  scan,
  topk,
  sort,
  searchSorted,
  scatterRows,
  copyRows,
  addRowsMulti,
  checkIndexes,
  uniform,
  normal,
};

export function runReference(op: Op): void {
  const own = (REFERENCES as Partial<Record<OpKind, unknown>>)[op.kind] as ((op: Op) => void) | undefined;
  (own ?? (definitionOf(op) as ExtensionDefinition<Op, Op>).reference)(op);
}
