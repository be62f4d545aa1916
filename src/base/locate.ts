/** Outer readers know what inner ones do not, such as the file and the key, and add it to errors on their way out. */

import { StridewiseError } from "./errors.js";
import type { InputLocation } from "./input-location.js";

/** Makes one of our errors say where it arose, and gives it back to be thrown again. */
export function locate(error: unknown, location: InputLocation): unknown {
  return error instanceof StridewiseError ? error.locate(location) : error;
}

/** Runs `action`, and locates any error from it. Finding the place can be slow, so that waits for an error. */
export function located<T>(place: () => InputLocation, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw locate(error, place());
  }
}
