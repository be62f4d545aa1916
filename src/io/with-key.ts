import { FormatError, StridewiseError } from "../base/errors.js";

/** Makes an error say which entry of a table it is about, and gives it back to be thrown again. */
export function withKey(error: unknown, key: string): unknown {
  if (error instanceof FormatError) return error.locate({ key });
  if (error instanceof StridewiseError) error.message = `key ${JSON.stringify(key)}: ${error.message}`;
  return error;
}
