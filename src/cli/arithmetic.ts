/** The changes that `copy` can make to values, as copy-matrix and copy-vector make them. */

import { ARRAY_TYPES, dtypeOf, type FloatArray } from "../base/dtype.js";
import { ArgumentError, ShapeError } from "../base/errors.js";
import { formatShape } from "../base/layout.js";
import type { NdArray } from "../io/arrays/nd-array.js";
import { booleanFlag, choiceFlag, type FlagValues, integerFlag, numberFlag } from "./flags.js";

/** Kaldi raises smaller values to this before it takes their logarithm. */
const LOG_FLOOR = 1e-20;

/** In the order in which they apply. */
export const ARITHMETIC_FLAGS = {
  dtype: choiceFlag("convert the values (default: as stored; most text is float32)", ["float32", "float64"], undefined),
  changeDim: integerFlag("from 0 up, cut each vector to this length, or pad it with zeros", -1, { max: 2 ** 28 }),
  scale: numberFlag("multiply by this, before the --apply flags", 1),
  applyLog: booleanFlag(`take logarithms, of at least ${LOG_FLOOR}`),
  applyExp: booleanFlag("exponentiate"),
  applySoftmaxPerRow: booleanFlag("take the softmax of each row"),
  applyPower: numberFlag("raise to this power, last of all", 1),
};

/** Gives a function that applies the flags to an array. It never changes the array that it is given. */
export function createArithmetic(flags: FlagValues<typeof ARITHMETIC_FLAGS>): (array: NdArray) => NdArray {
  const { dtype, changeDim, scale, applyLog, applyExp, applySoftmaxPerRow, applyPower } = flags;
  const functions = [applyLog, applyExp, applySoftmaxPerRow].filter(Boolean).length;
  if (functions > 1) throw new ArgumentError("Give only one of --apply-log, --apply-exp and --apply-softmax-per-row");
  const computes = functions > 0 || scale !== 1 || applyPower !== 1;

  return (given) => {
    const array = changeDim < 0 ? given : resize(given, changeDim);
    const { shape } = array;
    const stored = dtypeOf(array.data);
    if (!computes && (dtype ?? stored) === stored) return array;
    // float64 holds every int32 exactly.
    const type = dtype ?? (stored === "float32" ? stored : "float64");
    const data = new ARRAY_TYPES[type](array.data);
    const round = type === "float32" ? Math.fround : Number;
    const [factor, power] = [round(scale), round(applyPower)];
    if (scale !== 1) update(data, (value) => value * factor);
    if (applyLog) update(data, (value) => Math.log(Math.max(value, LOG_FLOOR)));
    if (applyExp) update(data, Math.exp);
    if (applySoftmaxPerRow) {
      const cols = shape.at(-1) ?? 1;
      for (let start = 0; start < data.length; start += cols) softmax(data.subarray(start, start + cols));
    }
    if (applyPower !== 1) update(data, (value) => value ** power);
    return { shape, data };
  };
}

function resize({ shape, data }: NdArray, length: number): NdArray {
  if (shape.length !== 1) throw new ShapeError(`--change-dim is for vectors, and this is ${formatShape(shape)}`);
  const resized = new ARRAY_TYPES[dtypeOf(data)](length);
  resized.set(data.subarray(0, length));
  return { shape: [length], data: resized };
}

function update(data: FloatArray, change: (value: number) => number): void {
  for (let i = 0; i < data.length; i++) data[i] = change(data[i]);
}

function softmax(row: FloatArray): void {
  let max = -Infinity;
  for (const value of row) max = Math.max(max, value);
  update(row, (value) => Math.exp(value - max));
  let sum = 0;
  for (const value of row) sum += value;
  update(row, (value) => value / sum);
}
