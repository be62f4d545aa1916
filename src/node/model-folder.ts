/** A speech model by its path. */

import { lstatSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { readArchive } from "../speech/model/archive.js";
import { MODEL_PATHS, type ModelFolder, type ModelPath, PATHS, pathIn } from "../speech/model/layout.js";
import { type ModelSource, openModelFolder } from "../speech/model/open.js";
import { type LoadOptions, type SourceFile, Transfer } from "../speech/model/transfer.js";
import { ioError } from "./files/access.js";
import { readChunks } from "./files/input.js";

/** As `openModelFolder`, but a file URL is a path, and so is a string that is no URL. */
export async function openModelPath(source: ModelSource, options?: LoadOptions): Promise<ModelFolder> {
  if (typeof source !== "string" && !(source instanceof URL)) return openModelFolder(source, options);
  const text = String(source);
  if (/^(?:https?:\/\/|blob:|data:)/i.test(text)) return openModelFolder(source, options);
  const transfer = new Transfer(options);
  const path = reading(text, () => (source instanceof URL || text.startsWith("file://") ? fileURLToPath(text) : text));
  if (!reading(path, () => statSync(path)).isDirectory()) return readArchive(fileAt(path), transfer);
  const present = (root: string, files: readonly ModelPath[]) =>
    [false, true]
      .flatMap((isFlat) => files.map((file) => pathIn({ root, isFlat }, file)))
      .filter((file) => exists(join(path, file)));
  const holdsModel = (root: string) => present(root, [PATHS.network]).length > 0;
  // Unpacking an archive often leaves the model one folder deeper than was meant.
  const roots = holdsModel("") ? [""] : reading(path, () => readdirSync(path)).map((name) => `${name}/`);
  const files = roots.filter(holdsModel).flatMap((root) => present(root, MODEL_PATHS));
  return transfer.readFolder(new Map(files.map((file) => [file, fileAt(join(path, file))])), path);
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

function fileAt(path: string): SourceFile {
  return {
    name: path,
    get size() {
      const stats = reading(path, () => statSync(path));
      return stats.isFile() ? stats.size : undefined;
    },
    open: () => readChunks({ kind: "file", path }, {}),
  };
}

function reading<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw ioError(`read ${path}`, cause);
  }
}
