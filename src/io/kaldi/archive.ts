/** An archive is a run of entries, each a key, a space and a value. Each value is text or binary. */

import { checkEntries } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { FormatError } from "../../base/errors.js";
import { locate } from "../../base/locate.js";
import { ByteQueue } from "../bytes/byte-queue.js";
import type { Bytes } from "../bytes/bytes.js";
import { MAX_OBJECT_BYTES } from "../bytes/gzip.js";
import { HEAD_BYTES, rejectLfsPointer, rejectOtherKinds } from "../bytes/identify.js";
import { type Chunks, type FileContents, unwrap, unwrapChunks } from "../bytes/source.js";
import { countLineFeeds, hasUtf8Mark, isLineEnd } from "../bytes/text.js";
import { type Codec, checkCodec, checkWriteOptions, type WriteOptions } from "./codec.js";
import { checkEntryLength, KaldiReader, type Origin, type Shortage, TruncatedError } from "./reader.js";
import { isToken, KaldiWriter } from "./writer.js";

/** A key and its value, as `new Map` takes them. */
export type Entry<Value> = [key: string, value: Value];

/**
 * An incomplete entry is parsed again from its start when more bytes arrive. After this many attempts, each waits
 * until there are twice as many bytes, so that a long entry takes linear time.
 */
const EAGER_ATTEMPTS = 8;

/** Reads a whole archive, gzipped or not, in the order of the file. */
export function readArchive<Value>(contents: FileContents, codec: Codec<Value>): Entry<Value>[] {
  return [...new ArchiveParser(codec).parse(unwrap(contents), false)];
}

/** Reads an archive, gzipped or not, as it arrives. Only one entry is in memory at a time. */
export async function* streamArchive<Value>(chunks: Chunks, codec: Codec<Value>): AsyncGenerator<Entry<Value>> {
  for await (const entries of parseChunks(chunks, codec)) for (const entry of entries) yield entry;
}

/**
 * For each chunk, the entries that it completes. Take them all before asking for the next chunk's.
 * A caller that loops over these itself saves an asynchronous generator, which costs as much as a small entry.
 */
export async function* parseChunks<Value>(chunks: Chunks, codec: Codec<Value>): AsyncGenerator<Iterable<Entry<Value>>> {
  const parser = new ArchiveParser(codec);
  const queue = new ByteQueue();
  for await (const chunk of unwrapChunks(chunks)) {
    queue.append(chunk);
    if (!parser.isWorthTrying(queue.length, chunk)) continue;
    const start = parser.position;
    yield parser.parse(queue.bytes, true);
    queue.drop(parser.position - start);
  }
  yield parser.parse(queue.bytes, false);
}

/** Writes an archive. Archives joined end to end are an archive too, so a long one can be written in parts. */
export function writeArchive<Value>(
  entries: Iterable<readonly [string, Value]>,
  codec: Codec<Value>,
  options?: WriteOptions,
): Bytes {
  checkCodec(codec);
  const format = checkWriteOptions("writeArchive", options);
  const writer = new KaldiWriter(format.binary);
  for (const entry of checkEntries("writeArchive", entries)) writeEntry(writer, entry, codec, format);
  return writer.finish();
}

export function writeEntry<Value>(
  writer: KaldiWriter,
  [key, value]: readonly [string, Value],
  codec: Codec<Value>,
  options: WriteOptions,
): void {
  writer.writeToken(key);
  try {
    codec.write(writer, value, options);
  } catch (error) {
    throw locate(error, { key });
  }
}

/** Parses whole entries, and remembers what the first incomplete one lacks. */
class ArchiveParser<Value> {
  readonly #codec: Codec<Value>;
  /** Where the next entry starts. Lines are counted until the first binary value. */
  #origin: Origin = { byte: 0, line: 1 };
  #shortage: Shortage = { length: 0 };
  #attempts = 0;
  /** The first bytes of the file, kept after its first entry to explain a later failure. */
  #head?: Uint8Array;

  constructor(codec: Codec<Value>) {
    checkCodec(codec);
    this.#codec = codec;
  }

  get position(): number {
    return this.#origin.byte;
  }

  /** Whether the next entry may be complete, now that `chunk` has brought it to `length` bytes. */
  isWorthTrying(length: number, chunk: Uint8Array): boolean {
    const { byte } = this.#shortage;
    if (byte !== undefined && chunk.includes(byte)) this.#shortage = { length: 0 };
    return length > MAX_OBJECT_BYTES || (this.#shortage.byte === undefined && length >= this.#shortage.length);
  }

  /** `bytes` start at `position`. */
  *parse(bytes: Uint8Array, partial: boolean): Generator<Entry<Value>> {
    const start = this.position;
    for (;;) {
      const reader = new KaldiReader(bytes.subarray(this.position - start), { partial, origin: this.#origin });
      // Files that were joined bring their byte-order marks along.
      reader.skipSpace();
      if (hasUtf8Mark(reader.bytes, reader.position)) reader.position += 3;
      if (reader.atEnd()) {
        this.#pass(reader, reader.bytes.length);
        return;
      }
      const entry = this.#readEntry(reader);
      if (!entry) return;
      this.#pass(reader, reader.position);
      if (!this.#head) rejectLfsPointer(reader.bytes, "an archive");
      this.#head ??= reader.bytes.slice(0, HEAD_BYTES);
      yield entry;
    }
  }

  #readEntry(reader: KaldiReader): Entry<Value> | undefined {
    let key: string | undefined;
    try {
      key = readKey(reader);
      // A key that ends a text archive has an empty value. One that ends a binary archive means that it is cut short.
      if (this.#origin.line === undefined) reader.require(1, "an entry");
      return [key, this.#codec.read(reader)];
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      if (error instanceof TruncatedError && reader.partial) {
        this.#wait(error.shortage, reader.bytes.length, key);
        return undefined;
      }
      if (key !== undefined) error.locate({ key });
      // A table of words looks like a script. Once an entry has been read, the error at hand says more.
      rejectOtherKinds(this.#head ?? reader.bytes, "an archive", this.#head ? ["archive", "script"] : ["archive"]);
      throw error;
    }
  }

  #wait(shortage: Shortage, length: number, key: string | undefined): void {
    checkEntryLength(shortage.length, { key, byte: this.position });
    const isEager = ++this.#attempts <= EAGER_ATTEMPTS;
    this.#shortage = isEager ? shortage : { ...shortage, length: Math.max(shortage.length, 2 * length) };
  }

  /** Moves `position` past `count` bytes. */
  #pass(reader: KaldiReader, count: number): void {
    const { byte, line } = this.#origin;
    const counting = line !== undefined && !reader.binary;
    this.#origin = {
      byte: byte + count,
      line: counting ? line + countLineFeeds(reader.bytes.subarray(0, count)) : undefined,
    };
    this.#shortage = { length: 0 };
    this.#attempts = 0;
  }
}

function readKey(reader: KaldiReader): string {
  reader.skipSpace();
  const start = reader.position;
  const key = reader.readToken("a key in UTF-8");
  // A bracket is how a text matrix with no key starts.
  if (!isToken(key) || key === "[") throw reader.error(`Expected a key, but found ${quote(key)}`, start);
  // A line's end belongs to the value, which may be an empty line.
  if (isLineEnd(reader.bytes[reader.position - 1])) reader.position--;
  return key;
}
