/** Tar files, as a stream, so that a file that is not wanted takes no memory. Paths never reach a disk. */

import { FormatError, LimitError } from "../../base/errors.js";
import { ByteQueue } from "./byte-queue.js";
import { rejectOtherKinds } from "./identify.js";
import { byteString } from "./text.js";

export interface TarEntry {
  readonly path: string;
  readonly size: number;
  /** What a link stands for. A hard link's target counts from the archive's top, and a symbolic one's from its own folder. */
  readonly link?: { readonly target: string; readonly symbolic: boolean };
  /** The contents. Take them before the next entry, or not at all. */
  readonly chunks: AsyncIterable<Uint8Array>;
}

/** The most bytes of a long name, or of the pax records of one entry. */
export const MAX_TAR_HEADER_BYTES = 2 ** 24;

const BLOCK = 512;
const FIELDS = {
  name: [0, 100],
  size: [124, 136],
  checksum: [148, 156],
  target: [157, 257],
  magic: [257, 263],
  prefix: [345, 500],
} as const;
const TYPES = { file: "\x0007", hardLink: "1", symbolicLink: "2", longName: "L", longTarget: "K", pax: "x" } as const;

/** The files and links of a ustar, pax or GNU archive. `wanted` completes "Expected …" if it is something else. */
export async function* tarEntries(source: AsyncIterable<Uint8Array>, wanted = "a tar file"): AsyncGenerator<TarEntry> {
  const input = source[Symbol.asyncIterator]();
  let pending: Uint8Array = new Uint8Array(0);
  let byte = 0;
  /** The bytes up to `end`, or as many as there are. */
  async function* upTo(end: number): AsyncGenerator<Uint8Array> {
    while (byte < end) {
      if (pending.length === 0) {
        const { done, value } = await input.next();
        if (done) return;
        pending = value;
      }
      const piece = pending.subarray(0, end - byte);
      pending = pending.subarray(piece.length);
      byte += piece.length;
      yield piece;
    }
  }
  const take = async (size: number) => {
    const queue = new ByteQueue();
    for await (const piece of upTo(byte + size)) queue.append(piece);
    return queue.bytes;
  };
  const damaged = () => new FormatError("The tar data is damaged or cut short", { byte });

  try {
    for (let overrides: Record<string, string> = {}; ; ) {
      const isFirst = byte === 0;
      const header = await take(BLOCK);
      if (!isFirst && header.length === BLOCK && header.every((value) => value === 0)) break;
      const field = (name: keyof typeof FIELDS) => textOf(header.subarray(...FIELDS[name]));
      if (header.length < BLOCK || Number.parseInt(field("checksum"), 8) !== checksumOf(header)) {
        if (!isFirst) throw damaged();
        rejectOtherKinds(header, wanted, ["tar"]);
        throw new FormatError(`Expected ${wanted}, but this is something else, or damaged`);
      }
      const type = byteString(header, FIELDS.checksum[1], 1);
      const size = overrides.size ? Number(overrides.size) : sizeOf(header.subarray(...FIELDS.size));
      if (!Number.isSafeInteger(size) || size < 0) throw damaged();
      const [end, next] = [byte + size, byte + Math.ceil(size / BLOCK) * BLOCK];
      if (type === TYPES.longName || type === TYPES.longTarget || type === TYPES.pax) {
        if (size > MAX_TAR_HEADER_BYTES) {
          throw new LimitError(`A tar header of ${size} bytes is past the limit of ${MAX_TAR_HEADER_BYTES}`);
        }
        const data = await take(size);
        if (type === TYPES.pax) Object.assign(overrides, paxRecords(data));
        else overrides[type === TYPES.longName ? "path" : "linkpath"] = textOf(data);
      } else {
        // GNU's format, whose magic ends in a space, keeps times where ustar has the prefix.
        const prefix = field("magic") === "ustar" ? field("prefix") : "";
        const path = overrides.path ?? (prefix ? `${prefix}/${field("name")}` : field("name"));
        const symbolic = type === TYPES.symbolicLink;
        const target = overrides.linkpath ?? field("target");
        const link = symbolic || type === TYPES.hardLink ? { target, symbolic } : undefined;
        overrides = {};
        if (link || TYPES.file.includes(type)) yield { path, size, link, chunks: upTo(end) };
      }
      for await (const _ of upTo(next));
      if (byte < next) throw damaged();
    }
    // A checksum of the whole, such as gzip's, is tested only at the end.
    for await (const _ of upTo(Infinity));
  } finally {
    await input.return?.();
  }
}

function textOf(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).split("\0", 1)[0];
}

/** The sum of a header's bytes, with spaces in place of the checksum itself. */
function checksumOf(header: Uint8Array): number {
  const [start, end] = FIELDS.checksum;
  return header.reduce((sum, value, at) => sum + (at >= start && at < end ? 32 : value), 0);
}

/** In octal, or from 8 GiB up in binary after a set bit. */
function sizeOf(field: Uint8Array): number {
  if (field[0] === 0x80) return field.subarray(1).reduce((size, value) => size * 256 + value, 0);
  return Number.parseInt(textOf(field) || "0", 8);
}

/** Each record is "LENGTH key=value\n". Values may be binary, as macOS's extended attributes are. */
function paxRecords(data: Uint8Array): Record<string, string> {
  const records: Record<string, string> = {};
  for (let at = 0, length = 0; at < data.length; at += length) {
    length = Number.parseInt(byteString(data, at, 10), 10);
    if (!(length > 0)) throw new FormatError("The tar data is damaged: a pax record has no length");
    const record = /^\d+ (path|linkpath|size)=(.*)\n$/s.exec(textOf(data.subarray(at, at + length)));
    if (record) records[record[1]] = record[2];
  }
  return records;
}
