/** What each op does to each of its operands. Analysis, binding and the differential tests are driven from here. */

import type { Op, OpKind, OpOf } from "./op.js";
import type { View } from "./view.js";

export type Access = "read" | "write" | "update";

/** "accumulate" is a write when the op's beta is 0 and an update otherwise. */
type Role = Access | "accumulate";

type Operand = View | readonly (View | number)[];

type OperandName<O> = { [Name in keyof O]-?: NonNullable<O[Name]> extends Operand ? Name : never }[keyof O];

interface OpDeclaration<O> {
  readonly operands: Readonly<Record<OperandName<O>, Role>>;
  /** Whether an input may be the very same view as `out`. */
  readonly inPlace?: true;
  /** Whether only backends that compute on the CPU have it. */
  readonly hostOnly?: true;
}

const CELL_INPUTS = { gates: "read", previous: "read", peepholes: "read", masks: "read" } as const;

export const OP_TABLE = {
  map: { operands: { out: "write", inputs: "read" }, inPlace: true },
  reduce: { operands: { out: "accumulate", inputs: "read" } },
  gemm: {
    operands: {
      out: "accumulate",
      a: "read",
      b: "read",
      bias: "read",
      scale: "read",
      offset: "read",
      residual: "read",
    },
  },
  pack: { operands: { out: "write", source: "read" } },
  softmax: { operands: { out: "write", input: "read" }, inPlace: true },
  copyRows: { operands: { out: "write", source: "read", indexes: "read" } },
  addRowsMulti: { operands: { out: "accumulate", sources: "read", starts: "read", entries: "read" } },
  lstm: { operands: { out: "write", ...CELL_INPUTS } },
  lstmGradient: { operands: { out: "write", ...CELL_INPUTS, outputDeriv: "read" } },
  uniform: { operands: { out: "write", state: "read" } },
  powerSpectrum: { operands: { out: "write", frames: "update", twiddles: "read" }, hostOnly: true },
} as const satisfies { readonly [Kind in OpKind]: OpDeclaration<OpOf<Kind>> };

export type HostOnlyKind = {
  [Kind in OpKind]: "hostOnly" extends keyof (typeof OP_TABLE)[Kind] ? Kind : never;
}[OpKind];

/** One function for each op. A backend declares its kernels with this type, so a missing one does not compile. */
export type KernelTable<Context, Result = void, Kinds extends OpKind = OpKind> = {
  readonly [Kind in Kinds]: (op: OpOf<Kind>, context: Context) => Result;
};

export function allowsInPlace(op: Op): boolean {
  return "inPlace" in OP_TABLE[op.kind];
}

function operandsOf(op: Op): Readonly<Record<string, Operand | undefined>> {
  return op as unknown as Record<string, Operand | undefined>;
}

export function forEachView(op: Op, visit: (view: View, access: Access, name: string) => void): void {
  const roles: Readonly<Record<string, Role>> = OP_TABLE[op.kind].operands;
  for (const name in roles) {
    const operand = operandsOf(op)[name];
    if (operand === undefined) continue;
    const role = roles[name];
    const access = role !== "accumulate" ? role : "beta" in op && op.beta !== 0 ? "update" : "write";
    if ("block" in operand) visit(operand, access, name);
    else for (const item of operand) if (typeof item !== "number") visit(item, access, name);
  }
}

/** The same op on other views. */
export function replaceViews<O extends Op>(op: O, replace: (view: View) => View): O {
  const replaced: Record<string, Operand> = {};
  for (const name in OP_TABLE[op.kind].operands) {
    const operand = operandsOf(op)[name];
    if (operand === undefined) continue;
    replaced[name] =
      "block" in operand ? replace(operand) : operand.map((item) => (typeof item === "number" ? item : replace(item)));
  }
  return { ...op, ...replaced };
}
