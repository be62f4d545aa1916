/** Tables named by specifiers, read in order or by key. */

import { checkOptions, checkString } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { ArgumentError, DisposedError, FormatError, IoError } from "../../base/errors.js";
import { locate } from "../../base/locate.js";
import { type Entry, parseChunks } from "../../io/kaldi/archive.js";
import type { Codec } from "../../io/kaldi/codec.js";
import { explainFirstLine, type ScriptEntry } from "../../io/kaldi/script.js";
import { ACCESS_OPTIONS, type AccessOptions, inFile, isDataFault } from "../files/access.js";
import { describeSource, readChunks } from "../files/input.js";
import { parseReadSpecifier, type ReadSpecifier } from "../files/specifier.js";
import { ScriptCopy } from "./script-copy.js";
import { ValueReader } from "./value-reader.js";

/** A table whose values are looked up by key. */
export interface TableReader<Value> extends AsyncDisposable {
  /** The value of a key, or undefined if the table has none. Lookups may overlap, and take effect in order. */
  get(key: string): Promise<Value | undefined>;
  /** Closes the files, once the lookups under way are done. `await using` does the same. */
  close(): Promise<void>;
}

type Lookups<Value> = Pick<TableReader<Value>, "get" | "close">;

/** Reads a table such as `ark:feats.ark` or `scp,p:feats.scp` in order, with one value in memory at a time. */
export async function* readTable<Value>(
  specifier: string,
  codec: Codec<Value>,
  options?: AccessOptions,
): AsyncGenerator<Entry<Value>> {
  const access = checkOptions("readTable", options, ACCESS_OPTIONS);
  const table = parseReadSpecifier(specifier);
  if (table.kind === "ark") {
    try {
      for await (const entries of parseChunks(readChunks(table.source, access), codec)) {
        for (const entry of entries) yield entry;
      }
    } catch (thrown) {
      const error = inFile(thrown, describeSource(table.source));
      if (!table.permissive || !isDataFault(error)) throw error;
      access.onWarning?.(`Skipping the rest of the archive: ${error.message}`);
    }
    return;
  }
  const values = new ValueReader(codec, access);
  const script = await ScriptCopy.read(table.source, access);
  try {
    for (const entry of script.entries()) {
      const value = await readScriptValue(table, entry, values, access);
      if (value !== undefined) yield [entry.key, value];
    }
  } finally {
    script.close();
    values.close();
  }
}

/**
 * Opens a table for lookups. An archive is read only as far as needed, and what was passed stays in memory,
 * unless the specifier promises order (`s,cs`) or a single lookup of each key (`o`).
 */
export async function openTableReader<Value>(
  specifier: string,
  codec: Codec<Value>,
  options?: AccessOptions,
): Promise<TableReader<Value>> {
  const access = checkOptions("openTableReader", options, ACCESS_OPTIONS);
  const table = parseReadSpecifier(specifier);
  if (table.kind === "scp") return queueLookups(await openScript(table, codec, access));
  return queueLookups(await openArchive(table, readTable(specifier, codec, access)));
}

async function readScriptValue<Value>(
  { source, permissive }: ReadSpecifier,
  entry: ScriptEntry,
  values: ValueReader<Value>,
  options: AccessOptions,
): Promise<Value | undefined> {
  try {
    return await values.read(entry);
  } catch (error) {
    if (!isDataFault(error)) throw error;
    const { key, line } = entry;
    const file = describeSource(source);
    const target = describeSource(entry.source);
    if (error instanceof IoError && !permissive) explainFirstLine({ key, target, line }, file);
    // A FormatError already names its place in the file that the script points to.
    locate(error, error instanceof FormatError ? { key } : { file, key, line });
    if (!permissive) throw error;
    options.onWarning?.(`Skipping an entry: ${error.message}`);
    return undefined;
  }
}

async function openScript<Value>(
  table: ReadSpecifier,
  codec: Codec<Value>,
  options: AccessOptions,
): Promise<Lookups<Value>> {
  const values = new ValueReader(codec, options);
  const script = await ScriptCopy.read(table.source, options);
  const find = await script.index().catch((error) => {
    script.close();
    throw inFile(error, describeSource(table.source));
  });
  return {
    async get(key) {
      const entry = find(key);
      return entry && readScriptValue(table, entry, values, options);
    },
    async close() {
      script.close();
      values.close();
    },
  };
}

async function openArchive<Value>(
  table: ReadSpecifier,
  entries: AsyncGenerator<Entry<Value>>,
): Promise<Lookups<Value>> {
  const file = describeSource(table.source);
  const kept = new Map<string, Value>();
  let lastRead = "";
  let lastAsked = "";
  let failure: unknown;

  async function readNext(): Promise<boolean> {
    if (failure) throw failure;
    try {
      const next = await entries.next();
      if (next.done) return false;
      const [key, value] = next.value;
      if (key === lastRead || kept.has(key)) throw new FormatError("The key appears twice", { file, key });
      if (table.sorted && precedes(key, lastRead)) {
        throw new FormatError(`The "s" option promises sorted keys, but this follows ${quote(lastRead)}`, {
          file,
          key,
        });
      }
      lastRead = key;
      if (!(table.calledSorted && precedes(key, lastAsked))) kept.set(key, value);
      return true;
    } catch (error) {
      failure = error;
      throw error;
    }
  }

  // A table that cannot be opened should fail here, and not at the first lookup.
  await readNext();
  return {
    async get(key) {
      if (table.calledSorted) {
        if (precedes(key, lastAsked)) {
          const order = `${quote(key)} was asked for after ${quote(lastAsked)}`;
          throw new ArgumentError(`${file}: the "cs" option promises sorted lookups, but ${order}`);
        }
        lastAsked = key;
        for (const passed of kept.keys()) {
          if (!precedes(passed, key)) break;
          kept.delete(passed);
        }
      }
      while (!kept.has(key) && !(table.sorted && precedes(key, lastRead)) && (await readNext()));
      const value = kept.get(key);
      if (table.once) kept.delete(key);
      return value;
    },
    async close() {
      kept.clear();
      await entries.return(undefined);
    },
  };
}

/** Makes calls take effect in order, so that callers need not wait for one lookup before starting the next. */
function queueLookups<Value>(reader: Lookups<Value>): TableReader<Value> {
  let previous: Promise<unknown> = Promise.resolve();
  let closed = false;
  function enqueue<Result>(action: () => Promise<Result>): Promise<Result> {
    const result = previous.then(action, action);
    previous = result;
    return result;
  }
  function close(): Promise<void> {
    closed = true;
    return enqueue(() => reader.close());
  }
  return {
    async get(key) {
      if (closed) throw new DisposedError("The table has been closed");
      checkString("A key", key);
      return enqueue(() => reader.get(key));
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** Kaldi sorts by bytes, as `LC_ALL=C sort` does. */
function precedes(a: string, b: string): boolean {
  return Buffer.compare(Buffer.from(a), Buffer.from(b)) < 0;
}
