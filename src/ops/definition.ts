/**
 * The form of an op's definition. Validation, printing, gradients, the wasm structs and the differential tests are
 * derived from it. Its reference loop is in src/backend/js/kernels/.
 *
 * An op is a plain object: a `kind`, operands and settings. Its first output is called `out`. Unless it says otherwise,
 * its views have any strides and the dtype of `out`, and may be empty. An output repeats no element and shares none with
 * another operand. An op with `beta` computes out = (its result) + beta·out, and does not read `out` when beta is 0, so
 * stale NaNs do no harm.
 */

import type { DType } from "../base/dtype.js";
import type { Backward } from "./backward.js";
import type { Checker } from "./checker.js";
import type { Expression } from "./expression.js";
import type { PackedMatrix } from "./packed.js";
import type { View } from "./view.js";

export type Access = "read" | "write" | "update";

/** "accumulate" is a write when the op's beta is 0, and an update otherwise. "gather" reads only some of the rows. */
export type Role = Access | "accumulate" | "gather";

export type Operand = View | readonly (Expression | PackedMatrix)[];

type NamesOf<O, Type> = { [Name in keyof O]-?: NonNullable<O[Name]> extends Type ? Name : never }[keyof O];

export interface OpDefinition<O, Emitted = never> {
  readonly operands: Readonly<Record<NamesOf<O, Operand>, Role>>;
  /** The dtypes that `out` may have. */
  readonly dtypes: readonly DType[];
  /** Whether an input may be the very same view as `out`. */
  readonly inPlace?: true;
  /** The rules on shapes, dtypes and layouts. */
  check(op: O, check: Checker): void;
  /**
   * Adds to the gradient of each input, given those of the outputs. It may read any operand, and no input shares memory
   * with an output. What `out` held before needs a rule only if its role is "update".
   */
  derivative?(op: O, back: Backward<Emitted>): void;
}

/** A routine that needs no encoder: its wasm kernel gets its operands, which are vectors or matrices, and its settings. */
export interface RoutineDefinition<O, Emitted = never> extends OpDefinition<O, Emitted> {
  /** The names of its integers and flags. */
  readonly settings: readonly NamesOf<O, number | boolean>[];
  /** The folder of assembly/kernels/ that has its kernel, if not that one itself. */
  readonly folder?: string;
  /** How many independent items it has for threads to share, such as rows, and the cost of one, counted in additions. */
  work(op: O): { readonly items: number; readonly cost: number };
}

/** A routine that is listed in extensions.ts. */
export interface ExtensionDefinition<O, Emitted = never> extends RoutineDefinition<O, Emitted> {
  /** Plain loops over host memory, by which the kernels are judged. */
  reference(op: O): void;
}

export const FLOATS: readonly DType[] = ["float32", "float64"];
export const ARITHMETIC_DTYPES: readonly DType[] = [...FLOATS, "int32"];
/** Only ops that move elements take uint8. */
export const ALL_DTYPES: readonly DType[] = [...ARITHMETIC_DTYPES, "uint8"];
