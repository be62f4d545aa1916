/** The files that a person dropped on a page, or chose in a dialog. */

import { quote } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import { baseName, type ModelKind, normalizePath, PATHS, pathIn } from "./layout.js";

/** The files of a drop, with those in its folders. Call it before any `await`: the browser then takes the items away. */
export async function filesOfDrop({ items }: DataTransfer): Promise<[string, File][]> {
  const entries = Array.from(items, (item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const found: [string, File][] = [];
  // The list grows as folders are opened.
  for (const entry of entries) {
    if (entry instanceof File) found.push([entry.name, entry]);
    else if (entry?.isFile) {
      found.push([entry.fullPath, await new Promise((...settle) => (entry as FileSystemFileEntry).file(...settle))]);
    } else if (entry) {
      const reader = (entry as FileSystemDirectoryEntry).createReader();
      const more = () => new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
      for (let batch = await more(); batch.length > 0; batch = await more()) entries.push(...batch);
    }
  }
  return found;
}

/** Keys files by their paths. Files that were chosen one by one have only names, and are put back in their folders. */
export function byPath<File>(given: readonly (readonly [string, File])[], kind: ModelKind): Map<string, File> {
  const names = given.map(([path]) => normalizePath(path));
  const isLoose = !names.some((name) => name.includes("/"));
  const place = { root: "", isFlat: !names.includes(baseName(PATHS.options)) };
  // The network's statistics and the extractor's have one name. An extractor cannot do without its own.
  const paths = kind.paths.filter((path) => path !== PATHS.cmvnStats || !names.includes("final.ie"));
  const files = new Map<string, File>();
  for (const [index, name] of names.entries()) {
    const known = paths.find((path) => baseName(path) === baseName(name));
    if (!known) continue;
    const path = isLoose ? pathIn(place, known) : name;
    if (files.has(path)) {
      throw new ArgumentError(`Two files are named ${quote(name)}: give the model's folder, or an archive of it`);
    }
    files.set(path, given[index][1]);
  }
  return files;
}
