/**
 * A script is read to its end, checked and copied before any of its values is read. This has three benefits: a faulty
 * line or a refused command stops a job at its start; the job may overwrite the script; and if the script comes from
 * standard input, the commands in it cannot read its later lines.
 */

import { FormatError } from "../../base/errors.js";
import { mix32 } from "../../base/random.js";
import { createYield } from "../../base/yield.js";
import {
  explainFirstLine,
  type InputSource,
  parseScriptEntry,
  type ScriptEntry,
  type ScriptLine,
  streamScript,
} from "../../io/kaldi/script.js";
import { type AccessOptions, checkCommandAllowed, GUARD, inFile, isDataFault } from "../files/access.js";
import { describeSource, readChunks } from "../files/input.js";
import { Spool } from "../files/spool.js";

export class ScriptCopy {
  /** A record for each entry: its line number, key and target, with a space between them and a line feed after. */
  readonly #spool = new Spool();
  /** Where each block of whole records ends. */
  readonly #blockEnds: number[] = [];
  #count = 0;

  static async read(source: InputSource, options: AccessOptions): Promise<ScriptCopy> {
    const copy = new ScriptCopy();
    const file = describeSource(source);
    const yieldIfDue = createYield();
    let first: ScriptLine | undefined;
    try {
      for await (const lines of streamScript(readChunks(source, options))) {
        first ??= lines[0];
        for (const { source: target, line } of lines.map(parseScriptEntry)) {
          if (target.kind === "command") checkCommandAllowed(target.command, { file, line }, options);
          options[GUARD]?.reading(target);
        }
        copy.#append(lines);
        await yieldIfDue();
      }
    } catch (error) {
      copy.close();
      if (first && error instanceof FormatError) explainFirstLine(first, file);
      throw isDataFault(error) ? inFile(error, file) : error;
    }
    return copy;
  }

  *entries(): Generator<ScriptEntry> {
    for (const block of this.#blocks()) for (const record of block) yield parseScriptEntry(parseRecord(record));
  }

  /**
   * Gives a function that finds a key's entry, and refuses a key that appears twice. The index is a hash table with
   * open addressing that holds no text, so it takes 20 bytes an entry.
   */
  async index(): Promise<(key: string) => ScriptEntry | undefined> {
    const starts = new Float64Array(this.#count + 1);
    const hashes = new Uint32Array(this.#count);
    const slots = new Int32Array(2 * this.#count + 1).fill(-1);
    const lineAt = (i: number) => parseRecord(this.#spool.readText(starts[i], starts[i + 1] - 1));
    /** The slot that holds the key, or else the empty one where it belongs. */
    const slotOf = (key: string, hash: number) => {
      for (let slot = hash % slots.length; ; slot = (slot + 1) % slots.length) {
        const i = slots[slot];
        if (i < 0 || (hashes[i] === hash && lineAt(i).key === key)) return slot;
      }
    };

    const yieldIfDue = createYield();
    let i = 0;
    for (const block of this.#blocks()) {
      for (const record of block) {
        const { key, line } = parseRecord(record);
        hashes[i] = hashOf(key);
        const slot = slotOf(key, hashes[i]);
        if (slots[slot] >= 0) throw new FormatError("The key appears twice", { key, line });
        slots[slot] = i;
        starts[i + 1] = starts[i] + Buffer.byteLength(record) + 1;
        i++;
      }
      await yieldIfDue();
    }
    return (key) => {
      const found = slots[slotOf(key, hashOf(key))];
      return found < 0 ? undefined : parseScriptEntry(lineAt(found));
    };
  }

  close(): void {
    this.#spool.close();
  }

  #append(lines: readonly ScriptLine[]): void {
    if (lines.length === 0) return;
    this.#spool.append(Buffer.from(lines.map(({ line, key, target }) => `${line} ${key} ${target}\n`).join("")));
    this.#blockEnds.push(this.#spool.length);
    this.#count += lines.length;
  }

  *#blocks(): Generator<string[]> {
    for (const [i, end] of this.#blockEnds.entries()) {
      yield this.#spool.readText(this.#blockEnds[i - 1] ?? 0, end - 1).split("\n");
    }
  }
}

function parseRecord(record: string): ScriptLine {
  const first = record.indexOf(" ");
  const second = record.indexOf(" ", first + 1);
  return {
    key: record.slice(first + 1, second),
    target: record.slice(second + 1),
    line: Number(record.slice(0, first)),
  };
}

function hashOf(key: string): number {
  let hash = 0;
  for (let i = 0; i < key.length; i++) hash = mix32(hash + key.charCodeAt(i));
  return hash >>> 0;
}
