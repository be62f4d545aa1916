/** The cases on which every backend must agree with the js one. They are written in op-cases/. */

import type { DType } from "../../src/base/dtype.js";
import { ARITHMETIC_DTYPES, FLOATS } from "../../src/ops/definition.js";
import { REDUCE_FUNCTIONS } from "../../src/ops/defs/reduce.js";
import { ELEMENTWISE } from "../../src/ops/elementwise.js";
import { OPS, type OpKind } from "../../src/ops/op.js";
import { useExtensions } from "./extensions.js";
import { expressionCases, mapCases, reduceCases } from "./op-cases/expressions.js";
import * as gather from "./op-cases/gather.js";
import * as gemm from "./op-cases/gemm.js";
import * as linalg from "./op-cases/linalg.js";
import * as routines from "./op-cases/routines.js";
import type { Capabilities, Cases } from "./op-cases/shared.js";
import type { OpCase } from "./op-check.js";
import { OpFixture } from "./op-fixture.js";

useExtensions();

/** The cases of one op or function in one dtype. They are made on demand, and the same each time. */
export interface CaseGroup {
  readonly name: string;
  readonly kind: OpKind;
  cases(): Iterable<OpCase>;
}

interface Family {
  readonly fn?: string;
  readonly dtypes: readonly DType[];
  readonly cases: Cases;
}

function familiesOf<Fn extends string>(
  table: Record<Fn, { integers: boolean; floats?: false }>,
  cases: (fn: Fn) => Cases,
): Family[] {
  return (Object.keys(table) as Fn[]).map((fn) => ({
    fn,
    dtypes: table[fn].floats === false ? ["int32"] : table[fn].integers ? ARITHMETIC_DTYPES : FLOATS,
    cases: cases(fn),
  }));
}

/** `map` and `reduce` have cases for each function. Any other op has one set, run in each of its dtypes. */
const FAMILIES: Record<OpKind, Family[] | Cases> = {
  map: [...familiesOf(ELEMENTWISE, mapCases), { fn: "expression", dtypes: ARITHMETIC_DTYPES, cases: expressionCases }],
  reduce: familiesOf(REDUCE_FUNCTIONS, reduceCases),
  ...gemm,
  ...gather,
  ...routines,
  ...linalg,
};

/** A group for each op, function and dtype. An op that has no cases throws. */
export function caseGroups(
  capabilities: Capabilities = { dtypes: ARITHMETIC_DTYPES, specialValues: true },
): CaseGroup[] {
  const stale = capabilities.specialValues ? Number.NaN : 1e30;
  const familiesFor = (kind) =>
    typeof FAMILIES[kind] === "function" ? [{ dtypes: OPS[kind].dtypes, cases: FAMILIES[kind] }] : FAMILIES[kind];
  return (Object.keys(OPS) as OpKind[]).flatMap((kind) =>
    familiesFor(kind).flatMap(({ fn, dtypes, cases }, seed) =>
      dtypes
        .filter((dtype) => capabilities.dtypes.includes(dtype))
        .map((dtype) => ({
          name: `${fn ? `${kind}.${fn}` : kind} ${dtype}`,
          kind,
          cases: () => cases(new OpFixture(dtype, stale, 3 * seed + ARITHMETIC_DTYPES.indexOf(dtype)), capabilities),
        })),
    ),
  );
}
