/** Files that are written under a temporary name in their own folder, and then renamed into place together. */

import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ioError, type Sink } from "./access.js";
import { FileSink } from "./file-sink.js";

export interface StagedFile {
  /** As the user wrote it. */
  readonly name: string;
  /** The full path, past any symbolic links. */
  readonly destination: string;
  readonly temporary: string;
  /** The permissions of the file that it replaces, if there is one. */
  readonly mode: number | undefined;
}

/** Synchronous, so that there is no moment at which the file exists and an abort would miss it. */
export function stageFile(name: string, mode: number | undefined): { file: StagedFile; sink: Sink } {
  if (mode !== undefined) fs.accessSync(name, fs.constants.W_OK);
  const destination = followLinks(name);
  const temporary = hiddenSibling(destination, "partial");
  // Waiting for the disk is slow, and worth it only where a power cut could otherwise take an earlier file too.
  const sink = new FileSink(fs.openSync(temporary, "wx", mode), name, { durable: mode !== undefined });
  return { file: { name, destination, temporary, mode }, sink };
}

/**
 * Renames all the files into place, in order, or none. Several renames are not atomic, so the files that they replace
 * are first moved aside, in reverse order. Those can then be put back after a failure, and even a crash leaves no old
 * script beside a new archive.
 */
export function publishFiles(files: readonly StagedFile[]): void {
  const renamed: [from: string, to: string][] = [];
  const rename = (from: string, to: string) => {
    fs.renameSync(from, to);
    renamed.push([from, to]);
  };
  const eachOf = (list: readonly StagedFile[], action: (file: StagedFile) => void) => {
    for (const file of list) {
      try {
        action(file);
      } catch (cause) {
        for (const [from, to] of renamed.reverse()) fs.renameSync(to, from);
        throw ioError(`write ${file.name}`, cause);
      }
    }
  };

  eachOf(files.length > 1 ? [...files].reverse() : [], ({ destination }) => {
    const isThere = fs.statSync(destination, { throwIfNoEntry: false })?.isFile();
    if (isThere) rename(destination, hiddenSibling(destination, "old"));
  });
  const earlier = renamed.map(([, aside]) => aside);
  eachOf(files, ({ temporary, destination, mode }) => {
    if (mode !== undefined && fs.statSync(temporary).mode !== mode) fs.chmodSync(temporary, mode);
    rename(temporary, destination);
  });
  for (const path of earlier) fs.rmSync(path, { force: true });
}

export function discardFile({ temporary }: StagedFile): void {
  fs.rmSync(temporary, { force: true });
}

function hiddenSibling(path: string, suffix: string): string {
  return join(dirname(path), `.${basename(path).slice(0, 40)}.${Math.random().toString(36).slice(2)}.${suffix}`);
}

/** Works for a link to a file that does not exist yet, which is how Kaldi's recipes spread output over disks. */
function followLinks(path: string): string {
  const folder = fs.realpathSync.native(dirname(path));
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return join(folder, basename(path));
  return followLinks(resolve(folder, fs.readlinkSync(path)));
}
