/** Tables named by specifiers, written so that their files appear whole or not at all. */

import { checkEntries, checkOptions } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { ArgumentError, DisposedError, FormatError } from "../../base/errors.js";
import { located } from "../../base/locate.js";
import { type Codec, checkCodec } from "../../io/kaldi/codec.js";
import { type CompressionMethod, checkCompression } from "../../io/kaldi/compressed.js";
import { readScriptLines } from "../../io/kaldi/script.js";
import { ACCESS_OPTIONS, type AccessOptions, checkCommandAllowed, GUARD } from "../files/access.js";
import { checkExtension, chooseBinary, isGzipName } from "../files/extension.js";
import { describeSource, parseInput } from "../files/input.js";
import { OutputSet, writeTogether } from "../files/output.js";
import { type OutputTarget, parseOutputName, parseWriteSpecifier, type WriteSpecifier } from "../files/specifier.js";
import { ValueWriter } from "./value-writer.js";

/** Options for writing a table. The specifier says whether its values are binary or text. */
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

/** Writes all the entries to a table such as `ark,scp:a.ark,a.scp`. If anything fails, no file changes. */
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
  return abortingOnFailure(outputs, await outputs.attempt(() => startTable(outputs, specifier, codec, compression)));
}

/** Opens a table among `outputs`, which the caller then commits or aborts. */
export async function startTable<Value>(
  outputs: OutputSet,
  specifier: string,
  codec: Codec<Value>,
  compression?: CompressionMethod,
): Promise<Append<Value>> {
  checkCodec(codec);
  const table = parseWriteSpecifier(specifier);
  checkCompression(compression);
  if (table.kind === "scp") return startFiles(outputs, table, codec, compression);

  // Kaldi's recipes also use the extension .scp for archives in text.
  const fitting = table.binary === false && table.kind === "ark" ? ["ark", "scp"] : ["ark"];
  const binary = chooseBinary(table.archive, table.binary, "a Kaldi archive", fitting);
  if (table.kind === "ark,scp") {
    checkExtension(table.script, "a Kaldi script", ["scp", "txt"]);
    if (isGzipName(table.archive.path)) {
      throw new ArgumentError(`A script cannot point into gzip data: take the .gz off ${table.archive.path}`);
    }
  }
  const archive = new ValueWriter(outputs.open(table.archive), codec, { binary, compression });
  if (table.kind === "ark") return (key, value) => archive.write(value, key);
  const script = outputs.open(table.script, { pointsIntoFiles: true });
  return (key, value) => {
    // Both writes start at once, so that the two files keep one order even if the caller does not wait.
    const line = `${key} ${table.archive.path}:${archive.length + Buffer.byteLength(`${key} `)}\n`;
    return Promise.all([archive.write(value, key), script.write(Buffer.from(line))]);
  };
}

/** With "scp:", the script is read, and says which file each value goes to. */
async function startFiles<Value>(
  outputs: OutputSet,
  table: WriteSpecifier & { kind: "scp" },
  codec: Codec<Value>,
  compression: CompressionMethod | undefined,
): Promise<Append<Value>> {
  const script = describeSource(table.script);
  const fitting = codec.fileKind === "wave" ? ["wav"] : ["ark", "htk"];
  const files = new Map<string, { target: OutputTarget; binary: boolean }>();
  for (const { key, target: name, line } of await parseInput(table.script, outputs.options, readScriptLines)) {
    const place = { file: script, line };
    const file = located(
      () => place,
      () => {
        const target = parseOutputName(name);
        outputs.options[GUARD].writing(target);
        return { target, binary: chooseBinary(target, table.binary, codec.description, fitting) };
      },
    );
    if (file.target.kind === "command") checkCommandAllowed(file.target.command, place, outputs.options);
    if (files.has(key)) throw new FormatError("The key appears twice", { ...place, key });
    files.set(key, file);
  }
  return async (key, value) => {
    const file = files.get(key);
    if (!file && table.permissive) return;
    if (!file) throw new ArgumentError(`${script} has no key ${quote(key)}`);
    const sink = outputs.open(file.target);
    await new ValueWriter(sink, codec, { binary: file.binary, compression }).write(value);
    await sink.close();
  };
}

/** Makes sure that a table with an entry missing or half written is never put in place. */
function abortingOnFailure<Value>(outputs: OutputSet, append: Append<Value>): TableWriter<Value> {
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
