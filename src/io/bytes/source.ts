/** Every reader starts here: gzip is inflated and UTF-16 becomes UTF-8, so that no parser has to know of either. */

import { describe } from "../../base/describe.js";
import { ArgumentError, FormatError } from "../../base/errors.js";
import { ByteQueue } from "./byte-queue.js";
import { GzipInflater, inflateIfGzip, isGzip } from "./gzip.js";
import { decodeText, encodeText, encodingOf, hasUtf8Mark, NOT_TEXT } from "./text.js";

/** The contents of a file. A string is the text itself, never a path. */
export type FileContents = Uint8Array | ArrayBuffer | string;

/** A file in pieces, such as a Node stream or the body of a response. */
export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array> | ReadableStream<Uint8Array>;

export function toBytes(contents: FileContents): Uint8Array {
  if (typeof contents === "string") return encodeText(contents);
  if (ArrayBuffer.isView(contents)) return new Uint8Array(contents.buffer, contents.byteOffset, contents.byteLength);
  if (typeof contents?.byteLength === "number") return new Uint8Array(contents);
  throw new ArgumentError(
    `The contents of a file must be a Uint8Array, an ArrayBuffer or a string, not ${describe(contents)}`,
  );
}

/** Inflates gzip, and turns text into UTF-8 with no byte-order mark. Anything else is returned without a copy. */
export function unwrap(contents: FileContents): Uint8Array {
  const bytes = inflateIfGzip(toBytes(contents));
  if (encodingOf(bytes) !== "utf-8") return encodeText(decodeText(bytes));
  return hasUtf8Mark(bytes) ? bytes.subarray(3) : bytes;
}

/** The text of a file in UTF-8, or UTF-16 with a byte-order mark, with "\n" for every line ending. Other bytes are refused. */
export function readText(contents: FileContents): string {
  return decodeText(unwrap(contents));
}

/** As `unwrap`, but piece by piece, and so with no limit on the total. A UTF-8 byte-order mark stays. */
export function unwrapChunks(chunks: Chunks): AsyncGenerator<Uint8Array> {
  const inflated = convert(iterate(chunks), (head) => (isGzip(head) ? new GzipInflater() : undefined));
  return convert(inflated, (head) => (encodingOf(head) === "utf-8" ? undefined : utf16Converter(encodingOf(head))));
}

interface Converter {
  push(chunk: Uint8Array): Iterable<Uint8Array>;
  /** Throws if the input stopped too soon. */
  end(): void;
}

/** Passes the chunks through the converter that their first three bytes call for, if any. */
async function* convert(chunks: AsyncIterable<Uint8Array>, choose: (head: Uint8Array) => Converter | undefined) {
  let head: ByteQueue | undefined = new ByteQueue();
  let converter: Converter | undefined;
  for await (let chunk of chunks) {
    if (head) {
      head.append(chunk);
      if (head.length < 3) continue;
      [chunk, converter, head] = [head.bytes, choose(head.bytes), undefined];
    }
    yield* converter?.push(chunk) ?? [chunk];
  }
  if (head) yield unwrap(head.bytes);
  converter?.end();
}

function utf16Converter(encoding: string): Converter {
  const decoder = new TextDecoder(encoding, { fatal: true });
  function push(chunk?: Uint8Array): Uint8Array[] {
    try {
      return [encodeText(decoder.decode(chunk, { stream: chunk !== undefined }))];
    } catch (cause) {
      throw new FormatError(NOT_TEXT, {}, { cause });
    }
  }
  return { push, end: push };
}

export async function* iterate(chunks: Chunks): AsyncGenerator<Uint8Array> {
  const isPieces = ["getReader", Symbol.iterator, Symbol.asyncIterator].some((key) => key in Object(chunks));
  if (!isPieces || typeof chunks === "string" || ArrayBuffer.isView(chunks)) {
    throw new ArgumentError(`Expected a stream or a list of byte arrays, not ${describe(chunks)}`);
  }
  if (!("getReader" in chunks)) {
    for await (const chunk of chunks) yield toBytes(chunk);
    return;
  }
  // Not every browser can iterate over a stream.
  const reader = chunks.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield toBytes(next.value);
  } finally {
    await reader.cancel();
  }
}
