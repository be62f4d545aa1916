/** Tables named by specifiers, written so that their files appear whole or not at all. */

import { checkEntries, checkOptions } from "../base/checks.js";
import { quote } from "../base/describe.js";
import { ArgumentError, DisposedError, FormatError } from "../base/errors.js";
import { located } from "../base/locate.js";
import { writeEntry } from "../io/archive.js";
import { type Codec, checkCodec, type WriteOptions } from "../io/codec.js";
import { type CompressionMethod, checkCompression } from "../io/compressed.js";
import { encodeObject } from "../io/object.js";
import { type InputSource, readScriptLines } from "../io/script.js";
import { encodeText } from "../io/text.js";
import { KaldiWriter } from "../io/writer.js";
import { ACCESS_OPTIONS, type AccessOptions, checkCommandAllowed } from "./access.js";
import { describeSource, parseInput } from "./input.js";
import { type Output, OutputSet, writeAll, writeTogether } from "./output.js";
import { type OutputTarget, parseOutputName, parseWriteSpecifier } from "./specifier.js";

/** Options for writing a table. Whether its values are binary or text is for the specifier to say. */
export interface WriteTableOptions extends AccessOptions {
  /** Lossy compression of matrices, in binary mode. None by default. */
  readonly compression?: CompressionMethod;
}

/** A table being written. If a call fails, the table is aborted. */
export interface TableWriter<Value> extends Disposable {
  /** Adds an entry. The value may be changed as soon as the call returns. */
  write(key: string, value: Value): Promise<void>;
  /** Puts the files in place. Until then, earlier files of the same names are untouched. */
  close(): Promise<void>;
  /** Discards the files. After `close` it does nothing, so it can stand in a `finally`. `using` does the same. */
  abort(): void;
}

/** Adds an entry to a table. */
export type Append<Value> = (key: string, value: Value) => Promise<unknown>;

const TABLE_OPTIONS = [...ACCESS_OPTIONS, "compression"] as const;

/** Writes all the entries to a table such as `ark,scp:a.ark,a.scp`. If anything fails, no archive or script changes. */
export async function writeTable<Value>(
  specifier: string,
  entries: AsyncIterable<readonly [string, Value]> | Iterable<readonly [string, Value]>,
  codec: Codec<Value>,
  options?: WriteTableOptions,
): Promise<void> {
  checkEntries("writeTable", entries);
  const { compression, ...access } = checkOptions("writeTable", options, TABLE_OPTIONS);
  await writeTogether(access, async (outputs) => {
    const append = await startTable(outputs, specifier, codec, compression);
    for await (const [key, value] of entries) await append(key, value);
  });
}

/** Opens a table such as `ark,scp:a.ark,a.scp`, to be written entry by entry. */
export async function openTableWriter<Value>(
  specifier: string,
  codec: Codec<Value>,
  options?: WriteTableOptions,
): Promise<TableWriter<Value>> {
  const { compression, ...access } = checkOptions("openTableWriter", options, TABLE_OPTIONS);
  const outputs = new OutputSet(access);
  return guard(outputs, await outputs.attempt(() => startTable(outputs, specifier, codec, compression)));
}

/** Opens a table among `outputs`, which it is for the caller to commit or abort. */
export async function startTable<Value>(
  outputs: OutputSet,
  specifier: string,
  codec: Codec<Value>,
  compression?: CompressionMethod,
): Promise<Append<Value>> {
  checkCodec(codec);
  const table = parseWriteSpecifier(specifier);
  const format = { binary: table.binary, compression: checkCompression(compression) };

  if (table.kind === "ark") return appender(outputs.open(table.archive), codec, format);
  if (table.kind === "ark,scp") {
    const append = appender(outputs.open({ kind: "file", path: table.archivePath }), codec, format);
    const script = outputs.open(table.script);
    return async (key, value) => {
      const offset = await append(key, value);
      await script.write(encodeText(`${key} ${table.archivePath}:${offset}\n`));
    };
  }
  const targets = await loadTargets(table.script, outputs.options);
  return async (key, value) => {
    const target = targets.get(key);
    if (target) await writeAll(target, encodeObject(value, codec, format), outputs.options);
    else if (!table.permissive) throw new ArgumentError(`${describeSource(table.script)} has no key ${quote(key)}`);
  };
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
function guard<Value>(outputs: OutputSet, append: Append<Value>): TableWriter<Value> {
  let state: "open" | "closed" | "aborted" = "open";
  function abort(): void {
    if (state === "open") state = "aborted";
    outputs.abort();
  }
  async function attempt(action: () => Promise<unknown>): Promise<void> {
    if (state !== "open") throw new DisposedError(`The table has been ${state}`);
    try {
      await outputs.attempt(action);
    } catch (error) {
      state = "aborted";
      throw error;
    }
  }
  return {
    write: (key, value) => attempt(() => append(key, value)),
    async close() {
      if (state === "closed") return;
      await attempt(() => outputs.commit());
      state = "closed";
    },
    abort,
    [Symbol.dispose]: abort,
  };
}
