/** Zip files, in memory. A name is only ever a key of a Map, so no name can reach a disk. */

import type { UnzipFileFilter } from "fflate";
import { quote } from "../../base/describe.js";
import { FormatError, LimitError, StridewiseError } from "../../base/errors.js";
import type { Bytes } from "./bytes.js";
import { crc32 } from "./crc32.js";
import { MAX_OBJECT_BYTES } from "./gzip.js";
import { uint16At, uint32At } from "./little-endian.js";
import { loadFflate } from "./load-fflate.cjs";

const DIRECTORY_ENTRY = 0x02014b50;
const DIRECTORY_END = 0x06054b50;
const ZIP64_LOCATOR = 0x07064b50;

/** Every file that is wanted, by its path, in the zip's order and with its checksum verified. Folders are left out. */
export function readZip(bytes: Uint8Array, isWanted = (_path: string) => true): Map<string, Uint8Array> {
  const checksums = listChecksums(bytes);
  const names: string[] = [];
  let total = 0;
  // The first pass only lists, so that sizes are checked before anything is inflated.
  unzip(bytes, ({ name, size, originalSize }) => {
    if (isWanted(name)) total = checkZipSize(total + Math.max(size, originalSize));
    if (names.push(name) > checksums.length) throw damaged("it lists fewer files than it states");
    return false;
  });
  if (names.length < checksums.length) throw damaged("it lists more files than it states");
  const contents = unzip(bytes, ({ name }) => isWanted(name));
  const files = new Map<string, Uint8Array>();
  for (const [index, name] of names.entries()) {
    if (name.endsWith("/") || !isWanted(name)) continue;
    if (files.has(name)) throw damaged(`${quote(name)} appears twice`);
    if (crc32(contents[name]) !== checksums[index]) throw damaged(`${quote(name)} fails its checksum`);
    files.set(name, contents[name]);
  }
  return files;
}

/** The same files always give the same bytes, since their date is fixed. */
export function writeZip(files: Iterable<readonly [string, Uint8Array]>, compress: boolean): Bytes {
  return loadFflate().zipSync(Object.fromEntries(files), { level: compress ? 6 : 0, mtime: new Date(1980, 0, 1) });
}

/** Returns the size of a zip's files together, if it is within the limit. */
export function checkZipSize(size: number): number {
  if (size <= MAX_OBJECT_BYTES) return size;
  throw new LimitError(`The contents of a zip or npz file may take ${MAX_OBJECT_BYTES} bytes at most`);
}

function unzip(bytes: Uint8Array, filter?: UnzipFileFilter): Record<string, Uint8Array> {
  try {
    return loadFflate().unzipSync(bytes, { filter });
  } catch (cause) {
    throw cause instanceof StridewiseError ? cause : damaged((cause as Error).message, cause);
  }
}

/** The checksums in the zip's directory, which fflate neither verifies nor reports. */
function listChecksums(bytes: Uint8Array): number[] {
  let end = bytes.length - 22;
  while (end > 0 && uint32At(bytes, end) !== DIRECTORY_END) end--;
  const isZip64 = uint32At(bytes, end - 20) === ZIP64_LOCATOR;
  let at = uint32At(bytes, isZip64 ? uint32At(bytes, end - 12) + 48 : end + 16);
  const checksums: number[] = [];
  while (uint32At(bytes, at) === DIRECTORY_ENTRY) {
    checksums.push(uint32At(bytes, at + 16));
    at += 46 + uint16At(bytes, at + 28) + uint16At(bytes, at + 30) + uint16At(bytes, at + 32);
  }
  return checksums;
}

function damaged(reason: string, cause?: unknown): FormatError {
  return new FormatError(`The zip data is damaged or cut short: ${reason}`, {}, { cause });
}
