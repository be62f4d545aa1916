/** Keeps a run from writing over a file that it reads. Files are compared by identity, so every path and link counts. */

import { fstatSync, statSync } from "node:fs";
import { ArgumentError } from "../../base/errors.js";
import type { InputSource } from "../../io/kaldi/script.js";
import type { OutputTarget } from "./specifier.js";

const STDIN = 0;
export const STDOUT = 1;

const MAX_CHECKED_NAMES = 2 ** 14;

/** What separates the file names in a command such as `copy-feats --config=a.conf ark,t:a.ark ark:-`. */
const WORD_BREAKS = /\b(?:ark|scp)(?:,[a-z]+)*:|[\s"'|<>;(),:=]+/;

/** The same for every name of a regular file. Undefined for a pipe, a device or what does not exist. */
export function fileIdentity(file: string | number): string | undefined {
  try {
    const options = { bigint: true, throwIfNoEntry: false } as const;
    const stats = typeof file === "number" ? fstatSync(file, options) : statSync(file, options);
    return stats?.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
  } catch {
    // Opening the file will fail too, with a better message.
    return undefined;
  }
}

/** Whether both name all of one existing file. */
export function isSameFile(a: InputSource, b: InputSource | OutputTarget): a is InputSource & { kind: "file" } {
  if (a.kind !== "file" || b.kind !== "file" || a.offset) return false;
  const identity = fileIdentity(a.path);
  return identity !== undefined && identity === fileIdentity(b.path);
}

/**
 * Is told of each input and output as it is opened, and throws once a file is both. Outputs replace their files only
 * when the run ends, so a clash that is found late costs time but no data.
 */
export class FileGuard {
  /** The name of each file, by its identity. */
  readonly #inputs = new Map<string, string>();
  readonly #outputs = new Map<string, string>();
  readonly #rewritable = new Set<string | undefined>();
  /** Inputs that need no second look: a script names the same few archives on every line. */
  readonly #checked = new Set<string | number>();
  #expectsOutputs = true;

  /** A command is taken to read every file that it names. */
  reading(source: InputSource): void {
    if (!this.#expectsOutputs && this.#outputs.size === 0) return;
    const files =
      source.kind === "command" ? source.command.split(WORD_BREAKS) : [source.kind === "file" ? source.path : STDIN];
    for (const file of files) {
      if (this.#checked.has(file)) continue;
      if (this.#checked.size === MAX_CHECKED_NAMES) this.#checked.clear();
      this.#checked.add(file);
      const identity = fileIdentity(file);
      if (identity === undefined) continue;
      const name = typeof file === "number" ? "standard input" : file;
      if (this.#expectsOutputs) this.#inputs.set(identity, name);
      this.#refuseClash(identity, name, this.#outputs.get(identity));
    }
  }

  writing(target: OutputTarget): void {
    if (target.kind === "command") return;
    const identity = fileIdentity(target.kind === "file" ? target.path : STDOUT);
    if (identity === undefined) return;
    const name = target.kind === "file" ? target.path : "standard output";
    this.#outputs.set(identity, name);
    this.#refuseClash(identity, this.#inputs.get(identity), name);
  }

  /** If the two are one whole file, lets it be both read and written: the output is a new version of the input. */
  allowRewrite(source: InputSource, target: OutputTarget): void {
    if (isSameFile(source, target)) this.#rewritable.add(fileIdentity(source.path));
  }

  get hasRewrites(): boolean {
    return this.#rewritable.size > 0;
  }

  /** Later inputs are checked but not remembered: a script may name millions. */
  allOutputsAreOpen(): void {
    this.#expectsOutputs = false;
  }

  #refuseClash(identity: string, input: string | undefined, output: string | undefined): void {
    if (input === undefined || output === undefined || this.#rewritable.has(identity)) return;
    const alias = input === output ? "" : ` (${input})`;
    throw new ArgumentError(`Cannot write ${output}: it is also an input${alias}, which would be lost`);
  }
}
