/** What the files of cases have in common. */

import type { DType } from "../../../src/base/dtype.js";
import type { OpCase } from "../op-check.js";
import { ARRANGEMENTS, type Arrangement, type OpFixture, WRITABLE } from "../op-fixture.js";

export interface Capabilities {
  readonly dtypes: readonly DType[];
  /** Whether NaN, infinities, subnormals and huge arguments behave as IEEE 754 says. */
  readonly specialValues: boolean;
}

export type Cases = (make: OpFixture, capabilities: Capabilities) => Iterable<OpCase>;

export const INTEGER_EDGES = [0, 1, -1, 7, 46341, -65537, 2 ** 31 - 1, -(2 ** 31)];
export const NON_FINITE = [Number.NaN, Infinity, -Infinity];

/** Ordinary values, among which `special` ones turn up now and then. */
export const sprinkled = (make: OpFixture, special: readonly number[], rate: number) => () =>
  make.random.uniform() < rate ? make.pick(special) : make.ordinary();

// biome-ignore format: a table
const MATRIX_SHAPES = [[1, 1], [3, 2], [4, 16], [5, 7], [0, 4], [4, 0], [37, 19], [2, 131], [3, 1100], [300, 3]];

/** Every shape, in the arrangements that have paths of their own and in some others. */
export function* matrixCases(
  make: OpFixture,
): Iterable<[rows: number, cols: number, out: Arrangement, input: Arrangement]> {
  for (const [rows, cols] of MATRIX_SHAPES) {
    yield [rows, cols, "dense", "narrowed"];
    yield [rows, cols, "transposed", "transposed"];
    for (let i = 0; i < 3; i++) yield [rows, cols, make.pick(WRITABLE), make.pick(ARRANGEMENTS)];
  }
  if (make.dtype !== "float32") return;
  yield [263, 271, "dense", "dense"];
  yield [263, 271, "transposed", "transposed"];
}
