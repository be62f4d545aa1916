/** NumPy's npz format: a zip of npy files. */

import { checkEntries, checkFlag, checkOptions, checkString } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { ArgumentError, FormatError, LimitError, UnsupportedError } from "../../base/errors.js";
import type { Shape } from "../../base/layout.js";
import { locate, located } from "../../base/locate.js";
import type { Bytes } from "../bytes/bytes.js";
import { explainFailure } from "../bytes/identify.js";
import { type FileContents, unwrap } from "../bytes/source.js";
import { checkZipSize, readZip, writeZip } from "../bytes/zip.js";
import type { NdArray, WritableArray } from "./nd-array.js";
import { readNpy, readNpyHeader, writeNpy } from "./npy.js";

export const MAX_NPZ_KEY_LENGTH = 4096;
const SUFFIX = ".npy";

/** An array in an npz file. */
export interface NpzArray extends NdArray {
  /** Why this array cannot be read, such as that it holds strings. Its `data` then throws when it is used. */
  readonly unreadable?: string;
}

/** How an npz file is written. */
export interface WriteNpzOptions {
  /** Deflates the arrays, as `numpy.savez_compressed` does. False by default. */
  readonly compress?: boolean;
}

/** Reads every array of an npz file as `readNpy` does, in the order of the file. One that cannot be read is marked `unreadable`. */
export function readNpz(contents: FileContents): Map<string, NpzArray> {
  const bytes = unwrap(contents);
  const files = explainFailure(bytes, "an npz file", ["zip"], () => readZip(bytes));
  const hasArrays = [...files.keys()].some((name) => name.endsWith(SUFFIX));
  const arrays = new Map<string, NpzArray>();
  for (const [name, file] of files) {
    const key = name.endsWith(SUFFIX) ? name.slice(0, -SUFFIX.length) : name;
    if (arrays.has(key)) throw new FormatError("The key appears twice", { key });
    try {
      arrays.set(key, readNpy(file));
    } catch (error) {
      if (error instanceof UnsupportedError) arrays.set(key, unreadable(key, readNpyHeader(unwrap(file)).shape, error));
      // NumPy allows other files beside the arrays.
      else if (error instanceof FormatError && key === name && hasArrays) arrays.set(key, unreadable(key, [], error));
      else throw locate(error, { key });
    }
  }
  return arrays;
}

function unreadable(key: string, shape: Shape, { message }: Error): NpzArray {
  return {
    shape,
    unreadable: message,
    get data(): never {
      throw new UnsupportedError(`The array ${quote(key)} cannot be used. ${message}`);
    },
  };
}

/** Writes an npz file from a Map, or from any other list of names and arrays. */
export function writeNpz(arrays: Iterable<readonly [string, WritableArray]>, options?: WriteNpzOptions): Bytes {
  const compress = checkFlag("compress", checkOptions("writeNpz", options, ["compress"]).compress);
  const files = new Map<string, Uint8Array>();
  let size = 0;
  for (const [key, array] of checkEntries("writeNpz", arrays)) {
    checkString("A key", key);
    if (files.has(key + SUFFIX)) throw new ArgumentError(`An npz file cannot hold the key ${quote(key)} twice`);
    if (key.length > MAX_NPZ_KEY_LENGTH) {
      throw new LimitError(`The key ${quote(key)} is longer than ${MAX_NPZ_KEY_LENGTH} characters`);
    }
    const file = located(
      () => ({ key }),
      () => writeNpy(array),
    );
    size = checkZipSize(size + file.length);
    files.set(key + SUFFIX, file);
  }
  return writeZip(files, compress);
}
