/**
 * The checkpoint file. Its integers have 32 bits and are little-endian:
 *
 *     "STRIDEWISECKPT\r\n"   version   length of header   header (JSON)   network (a raw Kaldi model)   slots   CRC-32
 */

import { describe } from "../../base/describe.js";
import { ArgumentError, FormatError, UnsupportedError, WrongFormatError } from "../../base/errors.js";
import { sameNumbers } from "../../base/layout.js";
import type { Bytes } from "../../io/bytes/bytes.js";
import { crc32 } from "../../io/bytes/crc32.js";
import { rejectOtherKinds } from "../../io/bytes/identify.js";
import { uint32At } from "../../io/bytes/little-endian.js";
import { type FileContents, unwrap } from "../../io/bytes/source.js";
import { decodeUtf8, encodeText } from "../../io/bytes/text.js";
import { readModelFile, writeModelFile } from "../model/model-file.js";
import type { Network } from "../model/network.js";

const MAGIC = "STRIDEWISECKPT\r\n";
const VERSION = 1;
const WORD = 4;
const HEADER_START = MAGIC.length + 2 * WORD;

/** All that a run needs in order to go on as if it had never stopped. */
export interface Checkpoint {
  /** The network with its weights so far. */
  readonly network: Network;
  /** How many steps have been taken. */
  readonly steps: number;
  /**
   * The optimiser's averages, the state carried between batches, and that of dropout's generator. Only a trainer need
   * look inside.
   */
  readonly slots: ReadonlyMap<string, Float32Array | Int32Array>;
  /** The caller's own: anything that JSON can hold. */
  readonly metadata?: unknown;
}

interface Header {
  readonly steps: number;
  readonly networkBytes: number;
  readonly slots: readonly { readonly name: string; readonly integer: boolean; readonly length: number }[];
  readonly metadata?: unknown;
}

/**
 * The bytes of a checkpoint file, which every later release can read. In Node, `writeOutput` from `stridewise/node`
 * puts them in a file whole or not at all.
 */
export function writeCheckpoint(checkpoint: Checkpoint): Bytes {
  checkIsCheckpoint(checkpoint);
  const { network, steps, slots, metadata } = checkpoint;
  const model = writeModelFile({ network });
  const listed = [...slots].map(([name, it]) => ({ name, integer: it instanceof Int32Array, length: it.length }));
  const header = formatHeader({ steps, networkBytes: model.length, slots: listed, metadata });
  const parts = [encodeText(MAGIC), Uint32Array.of(VERSION, header.length), header, model, ...slots.values()];
  const bytes = new Uint8Array(parts.reduce((length, part) => length + part.byteLength, WORD));
  let at = 0;
  for (const { buffer, byteOffset, byteLength } of parts) {
    bytes.set(new Uint8Array(buffer, byteOffset, byteLength), at);
    at += byteLength;
  }
  new DataView(bytes.buffer).setUint32(at, crc32(bytes.subarray(0, at)), true);
  return bytes;
}

/**
 * Reads a checkpoint file. Throws `FormatError` if it is damaged, and `UnsupportedError` if its format is a later one.
 */
export function readCheckpoint(contents: FileContents): Checkpoint {
  const bytes = unwrap(contents);
  if (!startsAsCheckpoint(bytes)) {
    rejectOtherKinds(bytes, "a checkpoint", []);
    throw new WrongFormatError("Expected a checkpoint, but the file does not start as one");
  }
  const end = bytes.length - WORD;
  if (end < HEADER_START) throw new FormatError("The checkpoint is cut short", { byte: bytes.length });
  checkVersion("checkpoint", uint32At(bytes, MAGIC.length), VERSION);
  if (crc32(bytes.subarray(0, end)) !== uint32At(bytes, end)) {
    throw new FormatError("The checkpoint fails its checksum: it is damaged or cut short");
  }

  let at = HEADER_START;
  const take = (length: number) => {
    if (length > end - at) throw new FormatError(`A part of ${length} bytes runs past the end`, { byte: at });
    at += length;
    return bytes.subarray(at - length, at);
  };
  const { steps, networkBytes, slots, metadata } = parseHeader(take(uint32At(bytes, MAGIC.length + WORD)));
  const { network } = readModelFile(take(networkBytes));
  const arrays = slots.map(({ name, integer, length }) => {
    const { buffer } = new Uint8Array(take(length * WORD));
    return [name, integer ? new Int32Array(buffer) : new Float32Array(buffer)] as const;
  });
  if (at < end) throw new FormatError("The checkpoint has bytes that its header does not list", { byte: at });
  return { network, steps, slots: new Map(arrays), metadata };
}

export function startsAsCheckpoint(bytes: Uint8Array): boolean {
  return sameNumbers(bytes.subarray(0, MAGIC.length), encodeText(MAGIC));
}

/** A model file also has a `network`, and is the likely mistake. */
export function checkIsCheckpoint(checkpoint: Checkpoint): void {
  const isSlot = (values: unknown) => values instanceof Float32Array || values instanceof Int32Array;
  const { network, steps, slots } = checkpoint ?? {};
  if (network && isCount(steps) && slots instanceof Map && [...slots.values()].every(isSlot)) return;
  const found = network && !slots ? "a model file, of which a new run takes only the `network`" : describe(checkpoint);
  throw new ArgumentError(`Expected a checkpoint, as a trainer or readCheckpoint gives, not ${found}`);
}

/** Versions count from 1, and a release reads all up to its own. */
export function checkVersion(format: string, version: number, latest: number): void {
  if (!isCount(version) || version === 0) throw new FormatError(`The ${format} has no valid format version`);
  if (version <= latest) return;
  throw new UnsupportedError(
    `The ${format} has format version ${version}, but this release of stridewise reads only up to ${latest}: use a later one`,
  );
}

function isCount(value: number): boolean {
  return Number.isSafeInteger(value) && value >= 0;
}

function formatHeader(header: Header): Uint8Array {
  try {
    return encodeText(JSON.stringify(header));
  } catch (cause) {
    throw new ArgumentError("A checkpoint's metadata must be something that JSON can hold", { cause });
  }
}

function parseHeader(bytes: Uint8Array): Header {
  const reason = "The checkpoint's header is malformed";
  let header: Header;
  try {
    header = JSON.parse(decodeUtf8(bytes) ?? "");
  } catch (cause) {
    throw new FormatError(reason, { byte: HEADER_START }, { cause });
  }
  const valid =
    isCount(header?.steps) &&
    isCount(header.networkBytes) &&
    Array.isArray(header.slots) &&
    header.slots.every((slot) => typeof slot?.name === "string" && isCount(slot.length));
  if (!valid) throw new FormatError(reason, { byte: HEADER_START });
  return header;
}
