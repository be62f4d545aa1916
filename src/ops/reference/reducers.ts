/** Each takes the elements of one reduction, a line at a time. */

import type { DType, TypedArray } from "../../base/dtype.js";
import { CompensatedSum } from "./sum.js";

export type SumFunction = "sum" | "dot" | "squaredDistance";
type ExtremeFunction = "min" | "max" | "argmin" | "argmax";

/** So few terms can be added plainly without harm. */
const PLAIN_RUN = 16;

interface Reducer {
  add(n: number, a: TypedArray, b: TypedArray): void;
  result(): number;
}

class FloatSum implements Reducer {
  readonly #fn: SumFunction;
  readonly #total = new CompensatedSum();

  constructor(fn: SumFunction) {
    this.#fn = fn;
  }

  add(n: number, a: TypedArray, b: TypedArray): void {
    for (let start = 0; start < n; start += PLAIN_RUN) {
      const end = Math.min(start + PLAIN_RUN, n);
      let run = 0;
      if (this.#fn === "sum") for (let i = start; i < end; i++) run += a[i];
      else if (this.#fn === "dot") for (let i = start; i < end; i++) run += a[i] * b[i];
      else for (let i = start; i < end; i++) run += (a[i] - b[i]) * (a[i] - b[i]);
      this.#total.add(run);
    }
  }

  result(): number {
    return this.#total.value;
  }
}

class IntegerSum implements Reducer {
  readonly #fn: SumFunction;
  #sum = 0;

  constructor(fn: SumFunction) {
    this.#fn = fn;
  }

  add(n: number, a: TypedArray, b: TypedArray): void {
    let sum = this.#sum;
    if (this.#fn === "sum") for (let i = 0; i < n; i++) sum = (sum + a[i]) | 0;
    else for (let i = 0; i < n; i++) sum = (sum + Math.imul(a[i], b[i])) | 0;
    this.#sum = sum;
  }

  result(): number {
    return this.#sum;
  }
}

/** Finds the greatest element, or the least as the greatest of their negations. */
class Extreme implements Reducer {
  readonly #sign: number;
  readonly #wantsPosition: boolean;
  #best: number;
  #position = 0;
  #seen = 0;

  constructor(fn: ExtremeFunction, dtype: DType) {
    const greatest = fn === "max" || fn === "argmax";
    this.#sign = greatest ? 1 : -1;
    this.#wantsPosition = fn === "argmin" || fn === "argmax";
    this.#best = dtype !== "int32" ? -Infinity : greatest ? -(2 ** 31) : 1 - 2 ** 31;
  }

  add(n: number, a: TypedArray): void {
    const sign = this.#sign;
    let best = this.#best;
    for (let i = 0; i < n; i++) {
      if (sign * a[i] <= best || Number.isNaN(best)) continue;
      best = sign * a[i];
      this.#position = this.#seen + i;
    }
    this.#best = best;
    this.#seen += n;
  }

  result(): number {
    if (!this.#wantsPosition) return this.#sign * this.#best;
    return this.#seen > 0 ? this.#position : -1;
  }
}

export function createReducer(fn: SumFunction | ExtremeFunction, dtype: DType): Reducer {
  if (fn !== "sum" && fn !== "dot" && fn !== "squaredDistance") return new Extreme(fn, dtype);
  return dtype === "int32" ? new IntegerSum(fn) : new FloatSum(fn);
}
