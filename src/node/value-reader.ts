import { type FileHandle, open } from "node:fs/promises";
import { FormatError } from "../base/errors.js";
import type { Codec } from "../io/codec.js";
import { MAX_OBJECT_BYTES } from "../io/gzip.js";
import { decodeObject } from "../io/object.js";
import { KaldiReader, TruncatedError } from "../io/reader.js";
import { parseValueLocation, type ValueLocation } from "../io/script.js";
import { type AccessOptions, inFile, ioError } from "./access.js";
import { describeSource, parseInput } from "./input.js";
import { checkIsFileName } from "./specifier.js";

const FIRST_READ_BYTES = 2 ** 14;

/** A value that outruns its file is left for its codec to judge, unless that means reading more than this. */
const MAX_HOPELESS_READ_BYTES = 2 ** 26;

/** Reads one value from a file, "file:offset", "-" or a command, perhaps with a range such as "[0:99]" after it. */
export async function readValue<Value>(name: string, codec: Codec<Value>, options: AccessOptions = {}): Promise<Value> {
  checkIsFileName(name);
  const reader = new ValueReader(codec, options);
  try {
    return await reader.read(parseValueLocation(name));
  } finally {
    await reader.close();
  }
}

interface OpenArchive {
  readonly path: string;
  readonly handle: FileHandle;
  readonly size: number;
}

/** Reads values one at a time from wherever a script says. The last archive stays open, as the next is often in it. */
export class ValueReader<Value> {
  readonly #codec: Codec<Value>;
  readonly #options: AccessOptions;
  #archive: OpenArchive | undefined;

  constructor(codec: Codec<Value>, options: AccessOptions) {
    this.#codec = codec;
    this.#options = options;
  }

  async read({ source, range }: ValueLocation): Promise<Value> {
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

  /** A value's length is not known until it is parsed, so this reads a little, and then as much as proves needed. */
  async #readAt(path: string, offset: number): Promise<Value> {
    for (let length = FIRST_READ_BYTES; ; ) {
      const { bytes, available } = await this.#readPart(path, offset, length);
      if (available <= 0) throw new FormatError("The offset is past the end of the file", { file: path, byte: offset });
      const partial = bytes.length === length && length < available;
      try {
        return this.#codec.read(new KaldiReader(bytes, { partial, origin: { byte: offset } }));
      } catch (error) {
        if (!(partial && error instanceof TruncatedError)) throw inFile(error, path);
        if (error.shortage.length > Math.min(available, MAX_OBJECT_BYTES) && available > MAX_HOPELESS_READ_BYTES) {
          const reason = `The value needs ${error.shortage.length} bytes, and the file has ${available} from here`;
          throw new FormatError(reason, { file: path, byte: offset });
        }
        length = Math.max(error.shortage.length, 2 * length);
      }
    }
  }

  async #readPart(path: string, offset: number, length: number): Promise<{ bytes: Uint8Array; available: number }> {
    try {
      if (this.#archive?.path !== path) {
        await this.close();
        const handle = await open(path);
        this.#archive = { path, handle, size: (await handle.stat()).size };
      }
      const available = this.#archive.size - offset;
      const bytes = new Uint8Array(Math.max(0, Math.min(length, available, MAX_OBJECT_BYTES)));
      const { bytesRead } = await this.#archive.handle.read(bytes, 0, bytes.length, offset);
      return { bytes: bytes.subarray(0, bytesRead), available };
    } catch (cause) {
      throw ioError(`read ${path}`, cause);
    }
  }
}
