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

export function moved({ first, last }: Interval, distance: number): Interval {
  return { first: first + distance, last: last + distance };
}

export function intersection(a: Interval, b: Interval): Interval {
  return { first: Math.max(a.first, b.first), last: Math.min(a.last, b.last) };
}

export function hull(a: Interval, b: Interval): Interval {
  return { first: Math.min(a.first, b.first), last: Math.max(a.last, b.last) };
}
