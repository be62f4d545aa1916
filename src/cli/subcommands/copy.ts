import { ArgumentError, LimitError } from "../../base/errors.js";
import { ARRAY_KINDS, arrayCodec } from "../../io/array-codec.js";
import type { NdArray } from "../../io/arrays/nd-array.js";
import { readNpy, writeNpy } from "../../io/arrays/npy.js";
import { readNpz, writeNpz } from "../../io/arrays/npz.js";
import { MAX_OBJECT_BYTES } from "../../io/bytes/gzip.js";
import { identify } from "../../io/bytes/identify.js";
import { unwrap } from "../../io/bytes/source.js";
import { htkFeatures, sphinxFeatures } from "../../io/foreign-features.js";
import type { Entry } from "../../io/kaldi/archive.js";
import { codecs, loneIntVectorCodec } from "../../io/kaldi/codec.js";
import { COMPRESSION_METHODS } from "../../io/kaldi/compressed.js";
import { decodeObject } from "../../io/kaldi/object.js";
import { parseValueLocation } from "../../io/kaldi/script.js";
import { type AccessOptions, GUARD } from "../../node/files/access.js";
import { chooseBinary, extensionOf } from "../../node/files/extension.js";
import { isSameFile } from "../../node/files/file-guard.js";
import { parseInput } from "../../node/files/input.js";
import { type OutputSet, writeTogether } from "../../node/files/output.js";
import { isSpecifier, parseOutputName, parseReadSpecifier, parseWriteSpecifier } from "../../node/files/specifier.js";
import { readTable } from "../../node/tables/table-reader.js";
import { startTable } from "../../node/tables/table-writer.js";
import { readValue } from "../../node/tables/value-reader.js";
import { ValueWriter } from "../../node/tables/value-writer.js";
import { ARITHMETIC_FLAGS, createArithmetic } from "../arithmetic.js";
import { binaryFlag, booleanFlag, choiceFlag, type FlagValues, integerFlag, stringFlag } from "../flags.js";
import { keyFor } from "../key.js";
import { type Session, Skip } from "../session.js";
import { defineSubcommand } from "../subcommand.js";

const FLAGS = {
  binary: binaryFlag("a file of one array, but not a table,"),
  compress: booleanFlag("compress matrices with loss, as Kaldi does; or deflate an npz file"),
  compressionMethod: integerFlag(
    `with --compress: ${COMPRESSION_METHODS.map((name, index) => `${index + 1} ${name}`).join(", ")}`,
    1,
    { min: 1, max: COMPRESSION_METHODS.length },
  ),
  type: choiceFlag("what Kaldi input holds, where text leaves it open (default: detected)", ARRAY_KINDS, undefined),
  htkIn: booleanFlag("the input is HTK's feature files"),
  sphinxIn: booleanFlag("the input is Sphinx's feature files, big-endian and of 13 columns"),
  ...ARITHMETIC_FLAGS,
  writeNumFrames: stringFlag("also write the number of rows of each entry", "wspecifier"),
};

type Options = FlagValues<typeof FLAGS>;

export const subcommand = defineSubcommand({
  arguments: {
    input: "a table such as ark:a.ark or scp:a.scp; an npz or npy file; or a file of one matrix or vector",
    output: "a table such as ark,t:- or ark,scp:a.ark,a.scp; a name that ends in .npz or .npy; or any other file",
  },
  flags: FLAGS,
  examples: ["scp:feats.scp ark,t:-", "--compress ark:a.ark ark,scp:b.ark,b.scp", "ark:a.ark a.npz", "lda.mat lda.npy"],

  async run({ input, output }, flags, session) {
    if (flags.htkIn && flags.sphinxIn) throw new ArgumentError("Give only one of --htk-in and --sphinx-in");
    const transform = createArithmetic(flags);
    const access = flags.htkIn || flags.sphinxIn ? session.access : allowInPlace(input, output, session);
    await writeTogether(session.access, async (outputs) => {
      const appendLength = flags.writeNumFrames && (await startTable(outputs, flags.writeNumFrames, codecs.int));
      const entries = session.mapEntries(read(input, flags, access), async (given, key) => {
        if ("unreadable" in given) {
          if (!session.guard.hasRewrites) return new Skip(String(given.unreadable));
          throw new ArgumentError(`Rewriting ${output} would lose this array. ${given.unreadable}`);
        }
        const array = transform(given);
        if (appendLength) await appendLength(key, array.shape[0] ?? 1);
        return array;
      });
      await write(outputs, output, entries, flags);
    });
  },
});

/**
 * Lets the output replace the input where all of a file is rewritten as the same kind, so that nothing is lost.
 * Gives the options to read the input with.
 */
function allowInPlace(input: string, output: string, { access, guard }: Session): AccessOptions {
  if (isSpecifier(input) && isSpecifier(output)) {
    const [from, to] = [parseReadSpecifier(input), parseWriteSpecifier(output)];
    if (from.permissive) return access;
    if (from.kind === "ark" && to.kind !== "scp") guard.allowRewrite(from.source, to.archive);
    if (from.kind === "scp" && to.kind === "ark,scp") guard.allowRewrite(from.source, to.script);
    // Each value goes back to its own file. The guard is still told of all those files, as outputs.
    if (from.kind === "scp" && to.kind === "scp" && isSameFile(from.source, to.script)) {
      return { ...access, [GUARD]: undefined };
    }
  } else if (!isSpecifier(input) && !isSpecifier(output)) {
    const [{ source, range }, target] = [parseValueLocation(input), parseOutputName(output)];
    const keepsFormat = source.kind === "file" && extensionOf(source) === extensionOf(target);
    if (keepsFormat && !range) guard.allowRewrite(source, target);
  }
  return access;
}

async function* read(input: string, flags: Options, access: AccessOptions): AsyncGenerator<Entry<NdArray>> {
  const { type: kind, dtype } = flags;
  const foreign = flags.htkIn ? htkFeatures : flags.sphinxIn ? sphinxFeatures : undefined;
  const inTable = foreign ?? arrayCodec({ kind, dtype });
  if (isSpecifier(input)) return yield* readTable(input, inTable, access);
  const { source, range } = parseValueLocation(input);
  const key = keyFor(source);
  if (foreign || range || "offset" in source) return yield [key, await readValue(input, inTable, access)];
  yield* await parseInput(source, access, (wrapped): Iterable<Entry<NdArray>> => {
    const bytes = unwrap(wrapped);
    const found = identify(bytes);
    if (found === "zip") return readNpz(bytes);
    if (found === "npy") return [[key, readNpy(bytes)]];
    try {
      return [[key, decodeObject(bytes, arrayCodec({ kind, dtype, intVector: loneIntVectorCodec }))]];
    } catch (error) {
      if (found !== "archive" && found !== "script") throw error;
      throw new ArgumentError(`This is a table: name it as ${found === "archive" ? "ark" : "scp"}:${input}`);
    }
  });
}

async function write(outputs: OutputSet, name: string, entries: AsyncIterable<Entry<NdArray>>, flags: Options) {
  const compression = flags.compress ? COMPRESSION_METHODS[flags.compressionMethod - 1] : undefined;
  if (isSpecifier(name)) {
    const append = await startTable(outputs, name, arrayCodec(), compression);
    for await (const [key, array] of entries) await append(key, array);
    return;
  }
  const target = parseOutputName(name);
  const format = extensionOf(target);
  if (format === "ark") throw new ArgumentError(`To write an archive, name it as ark:${name}`);
  const binary = chooseBinary(target, flags.binary, "one Kaldi array", ["npy", "npz"]);
  const file = outputs.open(target);
  const all: Entry<NdArray>[] = [];
  let bytes = 0;
  for await (const entry of entries) {
    if (all.push(entry) > 1 && format !== "npz") {
      throw new ArgumentError(`${name} can hold only one array: write to an archive (ark:FILE) or to an npz file`);
    }
    bytes += entry[1].data.byteLength;
    if ((format === "npz" || format === "npy") && bytes > MAX_OBJECT_BYTES) {
      throw new LimitError(`${name} would pass the limit of ${MAX_OBJECT_BYTES} bytes: write to an archive`);
    }
  }
  if (format === "npz") return file.write(writeNpz(all, { compress: flags.compress }));
  const [[, array]] = all;
  if (format === "npy") return file.write(writeNpy(array));
  await new ValueWriter(file, arrayCodec({ intVector: loneIntVectorCodec }), { binary, compression }).write(array);
}
