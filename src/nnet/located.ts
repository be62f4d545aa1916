import { FormatError, type InputLocation } from "../base/errors.js";

/** Runs `action`, and adds a place to any FormatError from it. Finding the place can be slow, so it waits for one. */
export function located<T>(place: () => InputLocation, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof FormatError ? error.locate(place()) : error;
  }
}
