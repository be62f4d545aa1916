import { fstatSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { checkOptions } from "../base/checks.js";
import { FormatError } from "../base/errors.js";
import { createYield } from "../base/yield.js";
import { type Codec, checkCodec } from "../io/codec.js";
import { isGzip, MAX_OBJECT_BYTES } from "../io/gzip.js";
import { decodeObject } from "../io/object.js";
import { KaldiReader, TruncatedError } from "../io/reader.js";
import { parseValueLocation, type ValueLocation } from "../io/script.js";
import { ACCESS_OPTIONS, type AccessOptions, GUARD, inFile, ioError } from "./access.js";
import { describeSource, parseInput } from "./input.js";
import { checkIsFileName } from "./specifier.js";

const READ_AHEAD_BYTES = 2 ** 16;

/** A value that outruns its file is left for its codec to judge, unless that means reading more than this. */
const LONGEST_HOPELESS_READ = 2 ** 26;

/** Reads one value from a file, `file:offset`, `-` or a command, perhaps with a range such as `[0:99]` after it. */
export async function readValue<Value>(name: string, codec: Codec<Value>, options?: AccessOptions): Promise<Value> {
  checkIsFileName(name);
  const reader = new ValueReader(codec, checkOptions("readValue", options, ACCESS_OPTIONS));
  try {
    return await reader.read(parseValueLocation(name));
  } finally {
    await reader.close();
  }
}

interface OpenArchive {
  readonly path: string;
  readonly handle: FileHandle;
  readonly signature: Uint8Array;
  size: number;
  /** The part that was read last, and where it starts. */
  bytes: Uint8Array;
  start: number;
}

/** Reads values one at a time from wherever a script says. The last archive stays open, as the next is often in it. */
export class ValueReader<Value> {
  readonly #codec: Codec<Value>;
  readonly #options: AccessOptions;
  readonly #yieldIfDue = createYield();
  #archive: OpenArchive | undefined;

  constructor(codec: Codec<Value>, options: AccessOptions) {
    checkCodec(codec);
    this.#codec = codec;
    this.#options = options;
  }

  async read({ source, range }: ValueLocation): Promise<Value> {
    await this.#yieldIfDue();
    const codec = this.#codec;
    const value =
      source.kind === "file" && source.offset !== undefined
        ? await this.#readAt(source.path, source.offset)
        : await parseInput(source, this.#options, (bytes) => decodeObject(bytes, codec));
    if (!range) return value;
    try {
      if (!codec.slice) throw new FormatError(`A range cannot be taken of ${codec.description}`);
      return codec.slice(value, range);
    } catch (error) {
      throw inFile(error, describeSource(source));
    }
  }

  async close(): Promise<void> {
    const archive = this.#archive;
    this.#archive = undefined;
    await archive?.handle.close();
  }

  /** A value's length is not known until it is parsed, so this tries what is at hand, and then as much as proves needed. */
  async #readAt(path: string, offset: number): Promise<Value> {
    const archive = this.#archive?.path === path ? this.#archive : await this.#open(path);
    if (isGzip(archive.signature)) {
      throw new FormatError("An offset cannot point into gzip data: gunzip the file first", { file: path });
    }
    const available = archive.size - offset;
    if (available <= 0) throw new FormatError("The offset is past the end of the file", { file: path, byte: offset });
    if (offset < archive.start || offset >= archive.start + archive.bytes.length) await load(archive, offset, 0);
    for (;;) {
      const bytes = archive.bytes.subarray(offset - archive.start);
      const partial = offset + bytes.length < archive.size;
      try {
        return this.#codec.read(new KaldiReader(bytes, { partial, origin: { byte: offset } }));
      } catch (error) {
        if (!(partial && error instanceof TruncatedError)) throw inFile(error, path);
        const needed = error.shortage.length;
        if (needed > Math.min(available, MAX_OBJECT_BYTES) && available > LONGEST_HOPELESS_READ) {
          const reason = `The value needs ${needed} bytes, and the file has ${available} from here`;
          throw new FormatError(reason, { file: path, byte: offset });
        }
        await load(archive, offset, Math.max(needed, 2 * bytes.length));
      }
    }
  }

  async #open(path: string): Promise<OpenArchive> {
    this.#options[GUARD]?.reading({ kind: "file", path });
    await this.close();
    try {
      const handle = await open(path);
      const signature = new Uint8Array(4);
      this.#archive = { path, handle, size: fstatSync(handle.fd).size, signature, start: 0, bytes: new Uint8Array(0) };
      await handle.read(signature, 0, signature.length, 0);
      return this.#archive;
    } catch (cause) {
      throw ioError(`read ${path}`, cause);
    }
  }
}

/** Reads `length` bytes and some more, as far as the file goes: the next value is most often the one that follows. */
async function load(archive: OpenArchive, start: number, length: number): Promise<void> {
  const bytes = new Uint8Array(Math.min(length + READ_AHEAD_BYTES, archive.size - start, MAX_OBJECT_BYTES));
  try {
    const { bytesRead } = await archive.handle.read(bytes, 0, bytes.length, start);
    // The file has shrunk since it was opened.
    if (bytesRead < bytes.length) archive.size = start + bytesRead;
    Object.assign(archive, { start, bytes: bytes.subarray(0, bytesRead) });
  } catch (cause) {
    throw ioError(`read ${archive.path}`, cause);
  }
}
