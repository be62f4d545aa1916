/**
 * The primitive ops: all that a backend has to implement. definition.ts has the rules that they share.
 *
 * `map` and `reduce` compute expressions. The others are routines, each with a kernel of its own. Anything else is a
 * composite: a function that emits these ops to a `ProgramBuilder`, and so needs no kernel.
 */

import type { OpDefinition } from "./definition.js";
import { checkIndexes } from "./defs/check-indexes.js";
import { addRowsMulti, copyRows } from "./defs/gather.js";
import { gemm } from "./defs/gemm.js";
import { map } from "./defs/map.js";
import { normal } from "./defs/normal.js";
import { pack } from "./defs/pack.js";
import { reduce } from "./defs/reduce.js";
import { scan } from "./defs/scan.js";
import { scatterRows } from "./defs/scatter-rows.js";
import { searchSorted } from "./defs/search-sorted.js";
import { softmax } from "./defs/softmax.js";
import { sort } from "./defs/sort.js";
import { topk } from "./defs/topk.js";
import { uniform } from "./defs/uniform.js";
import type { ExtensionOps } from "./extensions.js";

const CORE_OPS = {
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

/** By the `kind` of each op. Those of an extension are here once it is in use. */
export const OPS = CORE_OPS as typeof CORE_OPS & ExtensionOps;

export type OpKind = keyof typeof OPS;

export type Op = Parameters<(typeof OPS)[OpKind]["check"]>[0];

export type OpOf<Kind extends OpKind> = Extract<Op, { kind: Kind }>;

/** Ops that take effect in order. */
export type Program = readonly Op[];

export function definitionOf(op: Op): OpDefinition<Op, Op> {
  return OPS[op.kind] as OpDefinition<Op, Op>;
}

/** One function for each op. A backend declares its kernels with this type, so a missing one does not compile. */
export type KernelTable<Context, Kinds extends OpKind = OpKind> = {
  readonly [Kind in Kinds]: (op: OpOf<Kind>, context: Context) => void;
};
