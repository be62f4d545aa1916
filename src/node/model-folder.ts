/** A speech model by its path. */

import { closeSync, lstatSync, openSync, readdirSync, readFileSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ArgumentError } from "../base/errors.js";
import { located } from "../base/locate.js";
import { readArchive } from "../speech/model/archive.js";
import {
  chooseFiles,
  type ModelFolder,
  type ModelKind,
  type ModelPath,
  pathIn,
  SPEECH_MODEL,
  within,
} from "../speech/model/layout.js";
import { type ModelSource, openModelFolder } from "../speech/model/open.js";
import { type LoadOptions, PIECE_BYTES, type SourceFile, Transfer } from "../speech/model/transfer.js";
import { ioError } from "./files/access.js";
import { readChunks } from "./files/input.js";

/** As `openModelFolder`, but a file URL is a path, and so is a string that is no URL. */
export async function openModelPath(
  source: ModelSource,
  options?: LoadOptions,
  kind = SPEECH_MODEL,
): Promise<ModelFolder> {
  if (typeof source !== "string" && !(source instanceof URL)) return openModelFolder(source, options, kind);
  const text = String(source);
  if (/^(?:https?:\/\/|blob:|data:)/i.test(text)) return openModelFolder(source, options, kind);
  const transfer = new Transfer(options, kind);
  const path = reading(text, () => (source instanceof URL || text.startsWith("file://") ? fileURLToPath(text) : text));
  if (!reading(path, () => statSync(path)).isDirectory()) return readArchive(fileAt(path), transfer);
  return transfer.readFolder(listFolder(path, transfer.kind), path);
}

/** As `openModelPath`, for a folder only. */
export function openModelPathSync(path: string, kind: ModelKind): ModelFolder {
  if (!reading(path, () => statSync(path)).isDirectory()) {
    throw new ArgumentError(`${path} is not a folder: unpack the model, and give the folder's path`);
  }
  const { place, needed, warnings } = located(
    () => ({ file: path }),
    () => chooseFiles(listFolder(path, kind), kind, ({ size }) => size ?? 0),
  );
  const files = Array.from(needed, ([file, { name }]) => [file, reading(name, () => readFileSync(name))] as const);
  return { files: new Map(files), place: within(path, place), warnings };
}

/** The files that a model may need, by their paths in the folder. */
function listFolder(path: string, kind: ModelKind) {
  const present = (root: string, files: readonly ModelPath[]) =>
    [false, true]
      .flatMap((isFlat) => files.map((file) => pathIn({ root, isFlat }, file)))
      .filter((file) => exists(join(path, file)));
  const holdsModel = (root: string) => present(root, [kind.network]).length > 0;
  // Unpacking an archive often leaves the model one folder deeper than was meant.
  const roots = holdsModel("") ? [""] : reading(path, () => readdirSync(path)).map((name) => `${name}/`);
  const files = roots.filter(holdsModel).flatMap((root) => present(root, kind.paths));
  return new Map(files.map((file) => [file, fileAt(join(path, file))]));
}

/** A broken link counts, so that an optional file is not left out in silence. */
function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOTDIR") return false;
    throw ioError(`read ${path}`, cause);
  }
}

function fileAt(path: string): SourceFile & { readonly name: string } {
  return {
    name: path,
    get size() {
      const stats = reading(path, () => statSync(path));
      return stats.isFile() ? stats.size : undefined;
    },
    open() {
      return this.size === undefined ? readChunks({ kind: "file", path }, {}) : readPieces(path);
    },
  };
}

/**
 * Reads synchronously, since handing each read to another thread takes as long again. `Transfer` lets other tasks run
 * between pieces. Each piece overwrites the last.
 */
function* readPieces(path: string): Generator<Uint8Array> {
  const descriptor = reading(path, () => openSync(path, "r"));
  try {
    const piece = new Uint8Array(PIECE_BYTES);
    const read = () => reading(path, () => readSync(descriptor, piece));
    for (let length = read(); length > 0; length = read()) yield piece.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}

function reading<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw ioError(`read ${path}`, cause);
  }
}
