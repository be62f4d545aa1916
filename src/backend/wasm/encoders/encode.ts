/** An encoder turns an op into launches. Most routines share one, which is driven by their definitions. */

import type { DType } from "../../../base/dtype.js";
import type { RoutineDefinition } from "../../../ops/definition.js";
import { type KernelTable, OPS, type OpKind, type OpOf } from "../../../ops/op.js";
import { isEmpty } from "../../../ops/operands.js";
import type { View } from "../../../ops/view.js";
import { type LaunchWriter, MATRIX_WORDS } from "../launches.js";
import { Kernel, type RoutineKind } from "../structs.generated.js";
import { encodeAddRowsMulti, encodeCopyRows } from "./gather.js";
import { encodeGemm } from "./gemm.js";
import { encodeMap } from "./map.js";
import { encodeReduce } from "./reduce.js";

type Routine = OpOf<RoutineKind>;

/** The ops that need an encoder of their own, to choose a kernel or to cut up their work. */
const ENCODERS: KernelTable<LaunchWriter, Exclude<OpKind, RoutineKind | "map">> = {
  gemm: encodeGemm,
  reduce: encodeReduce,
  copyRows: encodeCopyRows,
  addRowsMulti: encodeAddRowsMulti,
};

export function encode(op: OpOf<OpKind>, launches: LaunchWriter): void {
  // Small maps are the most frequent op by far, so they skip the lookup.
  if (op.kind === "map") encodeMap(op, launches);
  else if (!isEmpty(op)) {
    const encoder = (ENCODERS as Partial<Record<OpKind, unknown>>)[op.kind] ?? encodeRoutine;
    (encoder as (op: OpOf<OpKind>, launches: LaunchWriter) => void)(op, launches);
  }
}

/** A routine's struct is its operands and then its settings, in the order of its definition. */
function encodeRoutine(op: Routine, launches: LaunchWriter): void {
  const { operands, settings, work } = OPS[op.kind] as RoutineDefinition<Routine>;
  const { items, cost } = work(op);
  const kernel = Kernel[op.kind] as number | Record<DType, number>;
  launches.install(op.kind);
  launches.begin(typeof kernel === "number" ? kernel : kernel[op.out.dtype], items, cost);
  for (const name in operands) launches.matrix(launches.reserve(MATRIX_WORDS), op[name as keyof Routine] as View);
  for (const name of settings) launches.i32(launches.reserve(1), Number(op[name]));
}
