/** Tables named by specifiers, written so that their files appear whole or not at all. */

import { checkEntries } from "../base/checks.js";
import { quote } from "../base/describe.js";
import { ArgumentError, DisposedError, FormatError } from "../base/errors.js";
import { located } from "../base/locate.js";
import { writeEntry } from "../io/archive.js";
import { type Codec, checkCodec, type WriteOptions } from "../io/codec.js";
import { encodeObject } from "../io/object.js";
import { type InputSource, readScriptLines } from "../io/script.js";
import { encodeText } from "../io/text.js";
import { KaldiWriter } from "../io/writer.js";
import { type AccessOptions, checkCommandAllowed } from "./access.js";
import { describeSource, parseInput } from "./input.js";
import { commit, type Output, openOutput, writeAll } from "./output.js";
import { type OutputTarget, parseOutputName, parseWriteSpecifier } from "./specifier.js";

/** Whether values are binary or text is for the specifier to say. */
export interface TableWriteOptions extends AccessOptions, Pick<WriteOptions, "compression"> {}

/** A table being written. If a call fails, the table is aborted. */
export interface TableWriter<Value> {
  write(key: string, value: Value): Promise<void>;
  /** Puts the files in place. Until then, earlier files of the same names are untouched. */
  close(): Promise<void>;
  /** Discards the files. After `close` it does nothing, so it can stand in a `finally`. */
  abort(): void;
}

/** Writes all the entries to a table such as "ark,scp:a.ark,a.scp". If anything fails, no file is changed. */
export async function writeTable<Value>(
  specifier: string,
  entries: AsyncIterable<readonly [string, Value]> | Iterable<readonly [string, Value]>,
  codec: Codec<Value>,
  options: TableWriteOptions = {},
): Promise<void> {
  checkEntries("writeTable", entries);
  const writer = await openTableWriter(specifier, codec, options);
  try {
    for await (const [key, value] of entries) await writer.write(key, value);
    await writer.close();
  } finally {
    writer.abort();
  }
}

/** Opens a table to be written entry by entry. */
export async function openTableWriter<Value>(
  specifier: string,
  codec: Codec<Value>,
  options: TableWriteOptions = {},
): Promise<TableWriter<Value>> {
  checkCodec(codec);
  const table = parseWriteSpecifier(specifier);
  const format = { binary: table.binary, compression: options.compression };

  if (table.kind === "scp") {
    const targets = await loadTargets(table.script, options);
    return guard([], async (key, value) => {
      const target = targets.get(key);
      if (target) await writeAll(target, encodeObject(value, codec, format), options);
      else if (!table.permissive) throw new ArgumentError(`${describeSource(table.script)} has no key ${quote(key)}`);
    });
  }
  if (table.kind === "ark") {
    const archive = openOutput(table.archive, options);
    return guard([archive], appender(archive, codec, format));
  }

  const archive = openOutput({ kind: "file", path: table.archivePath }, options);
  try {
    const script = openOutput(table.script, options);
    const append = appender(archive, codec, format);
    return guard([archive, script], async (key, value) => {
      const offset = await append(key, value);
      await script.write(encodeText(`${key} ${table.archivePath}:${offset}\n`));
    });
  } catch (error) {
    archive.abort();
    throw error;
  }
}

/** Gives a function that adds an entry to an archive, and resolves to the offset of its value. */
function appender<Value>(archive: Output, codec: Codec<Value>, format: WriteOptions & { binary: boolean }) {
  const writes: Promise<void>[] = [];
  let length = 0;
  const send = (bytes: Uint8Array) => {
    length += bytes.length;
    writes.push(archive.write(bytes));
  };
  // One for all entries, so that its memory is used again.
  const writer = new KaldiWriter(format.binary, send);
  return async (key: string, value: Value): Promise<number> => {
    try {
      const offset = length + writeEntry(writer, [key, value], codec, format);
      send(writer.drain());
      return offset;
    } finally {
      await Promise.all(writes.splice(0));
    }
  };
}

/** With "scp:", the script is read, and says which file each value goes to. */
async function loadTargets(script: InputSource, options: AccessOptions): Promise<Map<string, OutputTarget>> {
  const targets = new Map<string, OutputTarget>();
  for (const { key, target: name, line } of await parseInput(script, options, readScriptLines)) {
    const place = { file: describeSource(script), line };
    const target = located(
      () => place,
      () => parseOutputName(name),
    );
    if (target.kind === "command") checkCommandAllowed(target.command, place, options);
    if (targets.has(key)) throw new FormatError("The key appears twice", { ...place, key });
    targets.set(key, target);
  }
  return targets;
}

/** Makes sure that a table with an entry missing or half written is never published. */
function guard<Value>(
  outputs: readonly Output[],
  write: (key: string, value: Value) => Promise<unknown>,
): TableWriter<Value> {
  let state: "open" | "closed" | "aborted" = "open";
  function abort(): void {
    if (state !== "open") return;
    state = "aborted";
    for (const output of outputs) output.abort();
  }
  async function attempt(action: () => Promise<unknown>): Promise<void> {
    if (state !== "open") throw new DisposedError(`The table has been ${state}`);
    try {
      await action();
    } catch (error) {
      abort();
      throw error;
    }
  }
  return {
    write: (key, value) => attempt(() => write(key, value)),
    async close() {
      if (state === "closed") return;
      await attempt(() => commit(outputs));
      state = "closed";
    },
    abort,
  };
}
