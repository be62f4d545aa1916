/** Checks of the arguments of public calls. Each returns a valid value, and otherwise throws `ArgumentError`. */

import { describe } from "./describe.js";
import { ArgumentError } from "./errors.js";

export function isInt32(value: number): boolean {
  return (value | 0) === value;
}

/** Where the first NaN or infinity is, or −1. */
export function indexOfNonFinite(values: ArrayLike<number>): number {
  for (let i = 0; i < values.length; i++) if (!Number.isFinite(values[i])) return i;
  return -1;
}

export function checkNumber(what: string, value: unknown): number {
  if (typeof value !== "number") throw new ArgumentError(`${what} must be a number, not ${describe(value)}`);
  return value;
}

export function checkFinite(what: string, value: unknown): number {
  if (!Number.isFinite(value)) throw new ArgumentError(`${what} must be a finite number, not ${describe(value)}`);
  return value as number;
}

/** A finite number. Here and below, both bounds are included. */
export function checkRange(what: string, value: unknown, min: number, max = Infinity): number {
  const number = checkFinite(what, value);
  if (number >= min && number <= max) return number;
  throw new ArgumentError(
    `${what} must be ${max < Infinity ? `from ${min} to ${max}` : `at least ${min}`}, not ${number}`,
  );
}

export function checkInteger(what: string, value: unknown, min = -Infinity, max = Infinity): number {
  if (typeof value === "number" && Number.isSafeInteger(value) && value >= min && value <= max) return value + 0;
  if (max < min) throw new ArgumentError(`${what} is ${describe(value)}, but there is nothing to choose from`);
  const range = max < Infinity ? ` from ${min} to ${max}` : min > -Infinity ? ` of at least ${min}` : "";
  throw new ArgumentError(`${what} must be an integer${range}, not ${describe(value)}`);
}

export function checkFlag(what: string, value: unknown = false): boolean {
  if (typeof value !== "boolean") throw new ArgumentError(`${what} must be true or false, not ${describe(value)}`);
  return value;
}

export function checkChoice<Choice>(what: string, value: Choice, choices: readonly Choice[]): Choice {
  if (choices.includes(value)) return value;
  throw new ArgumentError(`${what} must be one of ${choices.map(describe).join(", ")}, not ${describe(value)}`);
}

export function checkString(what: string, value: unknown): string {
  if (typeof value !== "string") throw new ArgumentError(`${what} must be a string, not ${describe(value)}`);
  return value;
}

export function checkArray<Item>(what: string, value: readonly Item[]): readonly Item[] {
  if (!Array.isArray(value)) throw new ArgumentError(`${what} must be an array, not ${describe(value)}`);
  return value;
}

/** Refuses what cannot be iterated, most often a plain object in place of a Map. */
export function checkEntries<Entries>(call: string, entries: Entries): Entries {
  if (Symbol.iterator in Object(entries) || Symbol.asyncIterator in Object(entries)) return entries;
  throw new ArgumentError(`${call} takes a Map or a list of [key, value], not ${describe(entries)}`);
}

const NO_OPTIONS = Object.freeze({});

/** Refuses what would otherwise be ignored in silence, such as `sum(0)` or `sum({ dim: 0 })`. */
export function checkOptions<Options extends object>(
  call: string,
  options: Options | undefined,
  names: readonly (keyof Options & string)[],
): Partial<Options> {
  if (options === undefined) return NO_OPTIONS;
  if (typeof options !== "object" || options === null || Array.isArray(options) || Symbol.toStringTag in options) {
    throw new ArgumentError(`${call} takes its options as { ${names.join(", ")} }, not as ${describe(options)}`);
  }
  for (const name in options) {
    if (!names.includes(name)) throw new ArgumentError(`${call} has no option "${name}", only ${names.join(", ")}`);
  }
  return options;
}

export function checkFunction(what: string, value: unknown): void {
  if (typeof value !== "function") throw new ArgumentError(`${what} must be a function, not ${describe(value)}`);
}

/** Checks options that are functions, by their names. Any may be absent. */
export function checkCallbacks(callbacks: Readonly<Record<string, unknown>>): void {
  for (const [name, value] of Object.entries(callbacks)) if (value !== undefined) checkFunction(name, value);
}
