/** Bytes from files, commands and standard input. */

import { readFileSync, statSync } from "node:fs";
import { open, readFile } from "node:fs/promises";
import { checkOptions } from "../../base/checks.js";
import { LimitError } from "../../base/errors.js";
import { ByteQueue } from "../../io/bytes/byte-queue.js";
import type { Bytes } from "../../io/bytes/bytes.js";
import { MAX_OBJECT_BYTES } from "../../io/bytes/gzip.js";
import type { InputSource } from "../../io/kaldi/script.js";
import { ACCESS_OPTIONS, type AccessOptions, GUARD, inFile, ioError, shellFor } from "./access.js";
import { parseInputName } from "./specifier.js";

const CHUNK_BYTES = 2 ** 20;

/** All the bytes of a file, of `file:offset`, of standard input (`-`) or of a command (`gunzip -c a.gz |`). */
export async function readInput(name: string, options?: AccessOptions): Promise<Bytes> {
  return readAll(parseInputName(name), checkOptions("readInput", options, ACCESS_OPTIONS));
}

/** Gives the bytes to `parse`, and adds the file's name to what that finds wrong with them. */
export async function parseInput<Value>(
  source: InputSource,
  options: AccessOptions,
  parse: (bytes: Uint8Array) => Value,
): Promise<Value> {
  const bytes = await readAll(source, options);
  try {
    return parse(bytes);
  } catch (error) {
    throw inFile(error, describeSource(source));
  }
}

export function describeSource(source: InputSource): string {
  if (source.kind === "file") return source.path;
  return source.kind === "command" ? `${source.command} |` : "standard input";
}

/** A chunk may be overwritten once the next is asked for. */
export async function* readChunks(source: InputSource, options: AccessOptions): AsyncGenerator<Uint8Array> {
  options[GUARD]?.reading(source);
  if (source.kind === "command") return yield* shellFor(source.command, options).read(source.command);
  try {
    if (isStdin(source)) yield* process.stdin;
    else if (source.kind === "file") yield* readFileChunks(source.path, source.offset);
  } catch (cause) {
    throw ioError(`read ${describeSource(source)}`, cause);
  }
}

async function* readFileChunks(path: string, offset: number | undefined): AsyncGenerator<Uint8Array> {
  const file = await open(path);
  try {
    const buffer = new Uint8Array(CHUNK_BYTES);
    for (let done = 0; ; ) {
      // A named pipe has no positions.
      const { bytesRead } = await file.read(buffer, 0, buffer.length, offset === undefined ? null : offset + done);
      if (bytesRead === 0) return;
      done += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

async function readAll(source: InputSource, options: AccessOptions): Promise<Bytes> {
  if (source.kind === "file" && source.offset === undefined && !isStdin(source)) {
    options[GUARD]?.reading(source);
    const bytes = await readRegularFile(source.path);
    if (bytes) return bytes;
  }
  const queue = new ByteQueue();
  for await (const chunk of readChunks(source, options)) {
    checkLength(queue.length + chunk.length, describeSource(source));
    queue.append(chunk);
  }
  return queue.bytes;
}

/** Undefined for a pipe or a device. A small file takes less time to read than to hand to another thread. */
async function readRegularFile(path: string): Promise<Bytes | undefined> {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return undefined;
    checkLength(stats.size, path);
    const { buffer, byteOffset, length } = stats.size <= CHUNK_BYTES ? readFileSync(path) : await readFile(path);
    return new Uint8Array(buffer, byteOffset, length);
  } catch (cause) {
    throw cause instanceof LimitError ? cause : ioError(`read ${path}`, cause);
  }
}

function checkLength(length: number, name: string): void {
  if (length > MAX_OBJECT_BYTES) throw new LimitError(`${name} is longer than the limit of ${MAX_OBJECT_BYTES} bytes`);
}

/** Standard input cannot be opened by its name when it is a socket, as it is under another Node process. */
function isStdin(source: InputSource): boolean {
  return source.kind === "stdin" || (source.kind === "file" && source.path === "/dev/stdin");
}
