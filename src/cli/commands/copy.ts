import { ARRAY_TYPES, dtypeOf, type FloatType } from "../../base/dtype.js";
import { ArgumentError } from "../../base/errors.js";
import type { Entry } from "../../io/archive.js";
import { ARRAY_KINDS, arrayCodec } from "../../io/array-codec.js";
import { codecs, loneIntVectorCodec } from "../../io/codec.js";
import { COMPRESSION_METHODS } from "../../io/compressed.js";
import { identify } from "../../io/identify.js";
import { type NdArray, readNpy, writeNpy } from "../../io/npy.js";
import { readNpz, writeNpz } from "../../io/npz.js";
import { decodeObject, encodeObject } from "../../io/object.js";
import { parseValueLocation } from "../../io/script.js";
import { unwrap } from "../../io/source.js";
import { parseInput } from "../../node/input.js";
import { type OutputSet, writeTogether } from "../../node/output.js";
import { isSpecifier, parseOutputName } from "../../node/specifier.js";
import { readTable } from "../../node/table-reader.js";
import { startTable } from "../../node/table-writer.js";
import { readValue } from "../../node/value-reader.js";
import { booleanFlag, choiceFlag, type FlagValues, integerFlag, stringFlag } from "../flags.js";
import { keyFor } from "../key.js";
import type { Session } from "../session.js";
import { defineSubcommand } from "../subcommand.js";

const FLAGS = {
  binary: booleanFlag("write a single Kaldi file in binary; for a table, use ark,t: for text", true),
  compress: booleanFlag("compress matrices with loss, as Kaldi does; or deflate an npz file"),
  compressionMethod: integerFlag(
    `with --compress: ${COMPRESSION_METHODS.map((name, index) => `${index + 1} ${name}`).join(", ")}`,
    1,
    { min: 1, max: COMPRESSION_METHODS.length },
  ),
  type: choiceFlag("what Kaldi input holds, where text leaves it open (default: detected)", ARRAY_KINDS, undefined),
  dtype: choiceFlag("convert the values (default: as stored; text is float32)", ["float32", "float64"], undefined),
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
    await writeTogether(session.access, async (outputs) => {
      const appendLength = flags.writeNumFrames && (await startTable(outputs, flags.writeNumFrames, codecs.int));
      const entries = session.mapEntries(await read(input, flags, session), async (array, key) => {
        if (appendLength) await appendLength(key, array.shape[0] ?? 1);
        return convert(array, flags.dtype);
      });
      await write(outputs, output, entries, flags);
    });
  },
});

async function read(
  input: string,
  { type: kind, dtype }: Options,
  { access }: Session,
): Promise<AsyncIterable<Entry<NdArray>> | Iterable<Entry<NdArray>>> {
  const inTable = arrayCodec({ kind, dtype });
  if (isSpecifier(input)) return readTable(input, inTable, access);
  const { source, range } = parseValueLocation(input);
  const key = keyFor(source);
  if (range || "offset" in source) return [[key, await readValue(input, inTable, access)]];
  return parseInput(source, access, (wrapped): Iterable<Entry<NdArray>> => {
    const bytes = unwrap(wrapped);
    const found = identify(bytes);
    if (found === "zip") return readNpz(bytes);
    if (found === "npy") return [[key, readNpy(bytes)]];
    if (found === "archive" || found === "script") {
      throw new ArgumentError(`This is a table: name it as ${found === "archive" ? "ark" : "scp"}:${input}`);
    }
    return [[key, decodeObject(bytes, arrayCodec({ kind, dtype, intVector: loneIntVectorCodec }))]];
  });
}

async function write(outputs: OutputSet, name: string, entries: AsyncIterable<Entry<NdArray>>, flags: Options) {
  const compression = flags.compress ? COMPRESSION_METHODS[flags.compressionMethod - 1] : undefined;
  if (isSpecifier(name)) {
    const append = await startTable(outputs, name, arrayCodec(), compression);
    for await (const [key, array] of entries) await append(key, array);
    return;
  }
  const file = outputs.open(parseOutputName(name));
  const isNpz = /\.npz$/i.test(name);
  const all: Entry<NdArray>[] = [];
  for await (const entry of entries) {
    if (all.push(entry) > 1 && !isNpz) {
      throw new ArgumentError(`${name} can hold only one array: write to ark:${name} or to an npz file`);
    }
  }
  if (isNpz) return file.write(writeNpz(all, { compress: flags.compress }));
  const [[, array]] = all;
  if (/\.npy$/i.test(name)) return file.write(writeNpy(array));
  const codec = arrayCodec({ intVector: loneIntVectorCodec });
  return file.write(encodeObject(array, codec, { binary: flags.binary, compression }));
}

function convert(array: NdArray, dtype: FloatType | undefined): NdArray {
  if (dtype === undefined || dtype === dtypeOf(array.data)) return array;
  return { shape: array.shape, data: new ARRAY_TYPES[dtype](array.data) };
}
