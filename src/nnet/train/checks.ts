/** Checks of the options that set up a run. A number that passes is returned. */

import { checkFinite } from "../../base/checks.js";
import { ArgumentError } from "../../base/errors.js";

/** From 0, and below 1. */
export function checkFraction(what: string, value: unknown): number {
  const number = checkFinite(what, value);
  if (number >= 0 && number < 1) return number;
  throw new ArgumentError(`${what} must be at least 0 and below 1, not ${number}`);
}

export function checkPositive(what: string, value: unknown): number {
  const number = checkFinite(what, value);
  if (number > 0) return number;
  throw new ArgumentError(`${what} must be above 0, not ${number}`);
}
