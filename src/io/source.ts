/** What every reader does first: it takes off the wrappings that a file may come in. */

import { describe } from "../base/describe.js";
import { ArgumentError } from "../base/errors.js";
import { ByteQueue } from "./byte-queue.js";
import { GzipInflater, inflateIfGzip, isGzip } from "./gzip.js";
import { detectEncoding, ENCODING_SIGNATURE_BYTES, encodeText, toUtf8 } from "./text.js";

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

/** Inflates gzip, and turns text into plain UTF-8. Kaldi's binary data passes unchanged. */
export function unwrap(contents: FileContents): Uint8Array {
  return toUtf8(inflateIfGzip(toBytes(contents)));
}

/** As `unwrap`, but piece by piece, and so with no limit on the total. A UTF-8 byte-order mark stays. */
export function unwrapChunks(chunks: Chunks): AsyncGenerator<Uint8Array> {
  return transcode(inflate(iterate(chunks)));
}

async function* inflate(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let inflater: GzipInflater | undefined;
  let first = true;
  for await (const chunk of withWholeSignature(chunks)) {
    if (first && isGzip(chunk)) inflater = new GzipInflater();
    first = false;
    if (inflater) yield* inflater.push(chunk);
    else yield chunk;
  }
  inflater?.end();
}

async function* transcode(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let decoder: TextDecoder | undefined;
  let first = true;
  for await (const chunk of withWholeSignature(chunks)) {
    if (first && detectEncoding(chunk) !== "utf-8") decoder = new TextDecoder(detectEncoding(chunk));
    first = false;
    yield decoder ? encodeText(decoder.decode(chunk, { stream: true })) : chunk;
  }
  if (decoder) yield encodeText(decoder.decode());
}

/** Joins the first chunks until they are long enough to tell the format by. */
async function* withWholeSignature(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const head = new ByteQueue();
  for await (const chunk of chunks) {
    if (head.length >= ENCODING_SIGNATURE_BYTES) {
      yield chunk;
    } else {
      head.append(chunk);
      if (head.length >= ENCODING_SIGNATURE_BYTES) yield head.bytes;
    }
  }
  if (head.length < ENCODING_SIGNATURE_BYTES) yield head.bytes;
}

async function* iterate(chunks: Chunks): AsyncGenerator<Uint8Array> {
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
