/** Gets a model's files from wherever they are. Paths are for src/node. */

import { describe, quote } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import { toBytes } from "../../io/bytes/source.js";
import { readArchive } from "./archive.js";
import { byPath, filesOfDrop } from "./dropped.js";
import { baseName, type ModelFolder, SPEECH_MODEL } from "./layout.js";
import { type LoadOptions, type SourceFile, Transfer } from "./transfer.js";
import { readUrl } from "./url.js";

/**
 * A speech model or a speaker model, as one of:
 * - the path (in Node) or URL of a folder, a zip or a tar.gz. The URL of a folder ends with a slash;
 * - the bytes of a zip or a tar.gz, or a `File` of one;
 * - the `dataTransfer` of a drop, the `files` of an input, or a Map of files by their paths.
 */
export type ModelSource =
  | string
  | URL
  | Uint8Array
  | ArrayBuffer
  | Blob
  // A `DataTransfer` and a `FileList`, spelled out for programs that are compiled without the DOM's types.
  | { readonly items: ArrayLike<{ getAsFile(): File | null }> }
  | ArrayLike<File>
  | Iterable<File | readonly [path: string, contents: Uint8Array | ArrayBuffer | Blob]>;

/** Reads the files that the model needs, and no others. `readModelFolder` makes sense of them. */
export async function openModelFolder(
  source: ModelSource,
  options?: LoadOptions,
  kind = SPEECH_MODEL,
): Promise<ModelFolder> {
  const transfer = new Transfer(options, kind);
  if (typeof source === "string" || source instanceof URL) return readUrl(urlOf(source), transfer);
  if (isContents(source)) return readArchive(sourceFile(source), transfer);
  if (typeof source !== "object" || source === null || !("items" in source || Symbol.iterator in source)) {
    throw new ArgumentError(`A model must be a path, a URL, bytes or a list of files, not ${describe(source)}`);
  }
  const given =
    "items" in source
      ? await filesOfDrop(source as DataTransfer).catch((cause) => Promise.reject(transfer.failure(cause)))
      : Array.from(source as Iterable<unknown>, withPath);
  const files = given.map(([path, contents]) => [path, sourceFile(contents, path)] as const);
  const isArchive = files.length === 1 && !kind.paths.some((path) => baseName(path) === baseName(files[0][0]));
  return isArchive ? readArchive(files[0][1], transfer) : transfer.readFolder(byPath(files, kind));
}

type Contents = Uint8Array | ArrayBuffer | Blob;

function isContents(value: unknown): value is Contents {
  return value instanceof Blob || typeof (value as ArrayBuffer | undefined)?.byteLength === "number";
}

function withPath(item: unknown): [string, Contents] {
  const { webkitRelativePath, name } = Object(item) as Partial<File>;
  const [path, contents] = Array.isArray(item) ? item : [webkitRelativePath || name, item];
  if (typeof path === "string" && isContents(contents)) return [path, contents];
  throw new ArgumentError(`Each file of a model must be a File or [path, bytes], not ${describe(item)}`);
}

function sourceFile(contents: Contents, name = (contents as Partial<File>).name): SourceFile {
  if (contents instanceof Blob) return { name, size: contents.size, open: () => contents.stream() };
  return { name, size: contents.byteLength, open: () => [toBytes(contents)] };
}

function urlOf(source: string | URL): URL {
  try {
    return new URL(source, globalThis.document?.baseURI ?? globalThis.location?.href);
  } catch (cause) {
    throw new ArgumentError(`${quote(String(source))} is not a URL, and only in Node can a path be read`, { cause });
  }
}
