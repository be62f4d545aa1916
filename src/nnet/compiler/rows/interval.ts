/** Arithmetic on times, and on intervals of them. */

/** From 0 up to `modulus`, for negative times too. */
export function floorModulo(value: number, modulus: number): number {
  return ((value % modulus) + modulus) % modulus;
}

/** Both ends are included. It is empty if `first` is the greater. */
export interface Interval {
  readonly first: number;
  readonly last: number;
}

export const ALWAYS: Interval = { first: -Infinity, last: Infinity };
export const NEVER: Interval = { first: Infinity, last: -Infinity };

export function intervalOf(values: Int32Array): Interval {
  let [first, last] = [values[0], values[0]];
  for (let i = 1; i < values.length; i++) {
    first = Math.min(first, values[i]);
    last = Math.max(last, values[i]);
  }
  return { first, last };
}

export function intersection(a: Interval, b: Interval): Interval {
  return { first: Math.max(a.first, b.first), last: Math.min(a.last, b.last) };
}

/** The least interval that holds both. */
export function hull(a: Interval, b: Interval): Interval {
  return { first: Math.min(a.first, b.first), last: Math.max(a.last, b.last) };
}
