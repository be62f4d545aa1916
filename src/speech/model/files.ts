/** Reading a model's files so that every error names one. */

import { FormatError, IoError, OutOfMemoryError } from "../../base/errors.js";
import { locate } from "../../base/locate.js";
import { type ModelFolder, type ModelPath, pathIn } from "./layout.js";

/** Gives a file's bytes to `parse`. A file that is missing is an error. */
export function parseFile<T>({ files, place }: ModelFolder, path: ModelPath, parse: (bytes: Uint8Array) => T): T {
  try {
    const bytes = files.get(path);
    if (!bytes) throw new FormatError("The model needs this file, but it is missing");
    return parse(bytes);
  } catch (error) {
    throw blame(error, pathIn(place, path));
  }
}

export function parseOptionalFile<T>(
  folder: ModelFolder,
  path: ModelPath,
  parse: (bytes: Uint8Array) => T,
): T | undefined {
  return folder.files.has(path) ? parseFile(folder, path, parse) : undefined;
}

/** False for a part of something larger, such as a file in a zip. `Transfer` pads a file by up to three bytes. */
export function ownsBuffer({ buffer, byteLength }: ArrayBufferView): boolean {
  return buffer.byteLength - byteLength < 4;
}

/** Empties the arrays that have a buffer to themselves. */
export function release(arrays: readonly ArrayBufferView[]): void {
  releaseBuffers(arrays.filter(ownsBuffer).map(({ buffer }) => buffer));
}

/** Frees memory now. Left alone, it would be held until the next full garbage collection, which may be minutes away. */
export function releaseBuffers(buffers: readonly ArrayBufferLike[]): void {
  for (const buffer of new Set(buffers) as Set<ArrayBuffer & { transfer?(length: number): unknown }>) {
    if (buffer.byteLength === 0) continue;
    if (buffer.transfer) buffer.transfer(0);
    else discard(buffer);
  }
}

/** For Node 20, which has no `transfer`. A closed port takes what is sent to it, and drops that at once. */
function discard(buffer: ArrayBuffer): void {
  const { port1 } = new MessageChannel();
  port1.close();
  port1.postMessage(undefined, [buffer]);
}

/** Adds a file's name to an error, and gives a failed allocation our own type, even if a reader took it for damage. */
export function blame(cause: unknown, file: string | undefined): unknown {
  const isMemory = [cause, Object(cause).cause].some(
    (it) => it instanceof RangeError && /alloc|memory/i.test(it.message),
  );
  const error = isMemory ? new OutOfMemoryError("There is not enough memory for this file", { cause }) : cause;
  // An IoError has the name already.
  return file === undefined || error instanceof IoError ? error : locate(error, { file });
}
