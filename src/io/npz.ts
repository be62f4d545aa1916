/** NumPy's npz format: a zip of npy files. Names are only ever names: nothing is unpacked to a disk. */

import type { UnzipFileInfo, Zippable } from "fflate";
import { checkEntries, checkFlag, checkOptions, checkString } from "../base/checks.js";
import { quote } from "../base/describe.js";
import { ArgumentError, FormatError, LimitError, StridewiseError } from "../base/errors.js";
import { located } from "../base/locate.js";
import type { Bytes } from "./bytes.js";
import { crc32 } from "./crc32.js";
import { MAX_OBJECT_BYTES } from "./gzip.js";
import { rejectOtherKinds } from "./identify.js";
import { uint16At, uint32At } from "./little-endian.js";
import { loadFflate } from "./load-fflate.cjs";
import { type NdArray, readNpy, writeNpy } from "./npy.js";
import { type FileContents, unwrap } from "./source.js";

export const MAX_NPZ_KEY_LENGTH = 4096;
const SUFFIX = ".npy";
const DIRECTORY_ENTRY = 0x02014b50;
const DIRECTORY_END = 0x06054b50;
const ZIP64_LOCATOR = 0x07064b50;

/** How an npz file is written. */
export interface WriteNpzOptions {
  /** Deflates the arrays, as `numpy.savez_compressed` does. False by default. */
  readonly compress?: boolean;
}

/** Reads every array of an npz file as `readNpy` does, in the order of the file. */
export function readNpz(contents: FileContents): Map<string, NdArray> {
  const bytes = unwrap(contents);
  rejectOtherKinds(bytes, "an npz file", ["zip"]);
  const checksums = listChecksums(bytes);
  const { listed, files } = unzip(bytes, checksums.length);
  const arrays = new Map<string, NdArray>();
  for (const [index, { name }] of listed.entries()) {
    const key = name.endsWith(SUFFIX) ? name.slice(0, -SUFFIX.length) : name;
    if (arrays.has(key)) throw new FormatError("The key appears twice", { key });
    if (crc32(files[name]) !== checksums[index]) throw new FormatError("The array fails its checksum", { key });
    if (name.endsWith("/")) continue;
    arrays.set(
      key,
      located(
        () => ({ key }),
        () => readNpy(files[name]),
      ),
    );
  }
  return arrays;
}

/** Writes an npz file from a Map, or from any other list of names and arrays. */
export function writeNpz(arrays: Iterable<readonly [string, NdArray]>, options?: WriteNpzOptions): Bytes {
  const compress = checkFlag("compress", checkOptions("writeNpz", options, ["compress"]).compress);
  // With the suffix, no name is an integer or a property of every object, so order and names both survive.
  const files: Zippable = {};
  let size = 0;
  for (const [key, array] of checkEntries("writeNpz", arrays)) {
    checkString("A key", key);
    if (key + SUFFIX in files) throw new ArgumentError(`An npz file cannot hold the key ${quote(key)} twice`);
    if (key.length > MAX_NPZ_KEY_LENGTH) {
      throw new LimitError(`The key ${quote(key)} is longer than ${MAX_NPZ_KEY_LENGTH} characters`);
    }
    files[key + SUFFIX] = located(
      () => ({ key }),
      () => {
        const file = writeNpy(array);
        size = checkTotal(size + file.length);
        return file;
      },
    );
  }
  // A fixed date, so that the same arrays give the same file.
  return loadFflate().zipSync(files, { level: compress ? 6 : 0, mtime: new Date(1980, 0, 1) });
}

/** fflate believes the count at the end of a zip, so that is held against the `count` that its directory has. */
function unzip(bytes: Uint8Array, count: number): { listed: UnzipFileInfo[]; files: Record<string, Uint8Array> } {
  const listed: UnzipFileInfo[] = [];
  let size = 0;
  const miscounted = () =>
    new FormatError(`The npz file is damaged: it lists ${count} arrays, and states another number`);
  function list(file: UnzipFileInfo): boolean {
    if (listed.length === count) throw miscounted();
    size = checkTotal(size + Math.max(file.size, file.originalSize));
    listed.push(file);
    return false;
  }
  try {
    // The first pass only lists, so that sizes are checked before anything is inflated.
    loadFflate().unzipSync(bytes, { filter: list });
    if (listed.length < count) throw miscounted();
    return { listed, files: loadFflate().unzipSync(bytes) };
  } catch (cause) {
    if (cause instanceof StridewiseError) throw cause;
    throw new FormatError(`The npz file is damaged or cut short: ${(cause as Error).message}`, {}, { cause });
  }
}

/** The checksums in the zip's directory, which fflate does not report. */
function listChecksums(bytes: Uint8Array): number[] {
  let end = bytes.length - 22;
  while (end > 0 && uint32At(bytes, end) !== DIRECTORY_END) end--;
  const checksums: number[] = [];
  const isZip64 = uint32At(bytes, end - 20) === ZIP64_LOCATOR;
  for (
    let at = uint32At(bytes, isZip64 ? uint32At(bytes, end - 12) + 48 : end + 16);
    uint32At(bytes, at) === DIRECTORY_ENTRY;
  ) {
    checksums.push(uint32At(bytes, at + 16));
    at += 46 + uint16At(bytes, at + 28) + uint16At(bytes, at + 30) + uint16At(bytes, at + 32);
  }
  return checksums;
}

function checkTotal(size: number): number {
  if (size <= MAX_OBJECT_BYTES) return size;
  throw new LimitError(`The arrays of an npz file may take ${MAX_OBJECT_BYTES} bytes at most`);
}
