import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { checkOptions } from "../../base/checks.js";
import { FormatError, IoError } from "../../base/errors.js";
import { createYield } from "../../base/yield.js";
import { isGzip, MAX_OBJECT_BYTES } from "../../io/bytes/gzip.js";
import { type Codec, checkCodec } from "../../io/kaldi/codec.js";
import { decodeObject } from "../../io/kaldi/object.js";
import { checkEntryLength, KaldiReader, TruncatedError } from "../../io/kaldi/reader.js";
import { type InputSource, parseValueLocation, type ValueLocation } from "../../io/kaldi/script.js";
import { ACCESS_OPTIONS, type AccessOptions, GUARD, inFile, ioError } from "../files/access.js";
import { describeSource, parseInput } from "../files/input.js";
import { checkIsFileName } from "../files/specifier.js";

/** How much is read at a time while the values follow each other in their archive. */
const READ_AHEAD_BYTES = 2 ** 16;

/** When a script jumps within its archive, the first read is twice the previous value's length, within these bounds. */
const MIN_GUESS_BYTES = 2 ** 10;
const MAX_GUESS_BYTES = 2 ** 20;

const GZIP_SIGNATURE_BYTES = 3;

/** A wave that is cut short is still usable, so the rest of the file is read for it, up to this size. */
const MAX_TRUNCATED_BYTES = 2 ** 26;

/** Reads one value from a file, `file:offset`, `-` or a command, perhaps with a range such as `[0:99]` after it. */
export async function readValue<Value>(name: string, codec: Codec<Value>, options?: AccessOptions): Promise<Value> {
  checkIsFileName(name);
  const reader = new ValueReader(codec, checkOptions("readValue", options, ACCESS_OPTIONS));
  try {
    return await reader.read(parseValueLocation(name));
  } finally {
    reader.close();
  }
}

interface OpenArchive {
  readonly path: string;
  readonly descriptor: number;
  size: number;
  /** The part that was read last, and where it starts. */
  bytes: Uint8Array;
  start: number;
}

/**
 * Reads values one at a time from wherever a script says. The last archive stays open, as the next is often in it.
 * Archives are read synchronously, since handing a read to another thread takes longer than a typical value does.
 */
export class ValueReader<Value> {
  readonly #codec: Codec<Value>;
  readonly #options: AccessOptions;
  readonly #yieldIfDue = createYield();
  #archive: OpenArchive | undefined;
  #buffer = new Uint8Array(0);
  #previousLength = 0;
  #count = 0;
  /** The value that the last range was taken from: the segments of a recording follow each other in a script. */
  #whole: { readonly source: string; readonly value: Value } | undefined;

  constructor(codec: Codec<Value>, options: AccessOptions) {
    checkCodec(codec);
    this.#codec = codec;
    this.#options = options;
  }

  async read({ source, range }: ValueLocation): Promise<Value> {
    // For small values, even asking whether it is time to yield costs a noticeable share.
    if (this.#count++ % 16 === 0 || this.#previousLength > READ_AHEAD_BYTES) await this.#yieldIfDue();
    if (!range) return this.#readWhole(source);
    const name = JSON.stringify(source);
    if (this.#whole?.source !== name) this.#whole = { source: name, value: await this.#readWhole(source) };
    const codec = this.#codec;
    try {
      if (!codec.slice) throw new FormatError(`A range cannot be taken of ${codec.description}`);
      return codec.slice(this.#whole.value, range);
    } catch (error) {
      throw inFile(error, describeSource(source));
    }
  }

  close(): void {
    if (this.#archive) closeSync(this.#archive.descriptor);
    this.#archive = undefined;
  }

  #readWhole(source: InputSource): Value | Promise<Value> {
    return source.kind === "file" && source.offset !== undefined
      ? this.#readAt(source.path, source.offset)
      : parseInput(source, this.#options, (bytes) => decodeObject(bytes, this.#codec));
  }

  /** A value's length is not known until it is parsed, so this parses what is buffered, and reads more if that runs out. */
  #readAt(path: string, offset: number): Value {
    const archive = this.#archive?.path === path ? this.#archive : this.#open(path);
    const available = archive.size - offset;
    if (available <= 0) throw new FormatError("The offset is past the end of the file", { file: path, byte: offset });
    const end = archive.start + archive.bytes.length;
    const readAhead = offset >= archive.start && offset < end + MIN_GUESS_BYTES ? READ_AHEAD_BYTES : 0;
    if (offset < archive.start || offset >= end) {
      const guess = Math.max(MIN_GUESS_BYTES, Math.min(MAX_GUESS_BYTES, 2 * this.#previousLength));
      this.#load(archive, offset, guess + readAhead);
    }
    for (;;) {
      const bytes = archive.bytes.subarray(offset - archive.start);
      const partial = offset + bytes.length < archive.size;
      try {
        const reader = new KaldiReader(bytes, { partial, origin: { byte: offset } });
        const value = this.#codec.read(reader);
        this.#previousLength = reader.position;
        return value;
      } catch (error) {
        if (!(partial && error instanceof TruncatedError)) throw inFile(error, path);
        const needed = error.shortage.length;
        if (needed > available && available > MAX_TRUNCATED_BYTES) {
          const reason = `The value needs ${needed} bytes, and the file has ${available} from here`;
          throw new FormatError(reason, { file: path, byte: offset });
        }
        if (needed <= available) checkEntryLength(needed, { file: path, byte: offset });
        this.#load(archive, offset, Math.max(needed, 2 * bytes.length) + readAhead);
      }
    }
  }

  #open(path: string): OpenArchive {
    this.#options[GUARD]?.reading({ kind: "file", path });
    this.close();
    let archive: OpenArchive;
    try {
      archive = { path, descriptor: openSync(path, "r"), size: 0, start: 0, bytes: new Uint8Array(0) };
      this.#archive = archive;
      archive.size = fstatSync(archive.descriptor).size;
      this.#load(archive, 0, GZIP_SIGNATURE_BYTES);
    } catch (cause) {
      this.close();
      throw cause instanceof IoError ? cause : ioError(`read ${path}`, cause);
    }
    if (!isGzip(archive.bytes)) return archive;
    this.close();
    throw new FormatError("An offset cannot point into gzip data: gunzip the file first", { file: path });
  }

  /** Reads `length` bytes, or as many as the file has. This overwrites what was read before. */
  #load(archive: OpenArchive, start: number, length: number): void {
    const wanted = Math.min(length, archive.size - start, MAX_OBJECT_BYTES);
    if (this.#buffer.length < wanted) this.#buffer = new Uint8Array(wanted);
    archive.start = start;
    archive.bytes = this.#buffer.subarray(0, 0);
    try {
      archive.bytes = this.#buffer.subarray(0, readSync(archive.descriptor, this.#buffer, 0, wanted, start));
    } catch (cause) {
      throw ioError(`read ${archive.path}`, cause);
    }
    // The file has shrunk since it was opened.
    if (archive.bytes.length < wanted) archive.size = start + archive.bytes.length;
  }
}
