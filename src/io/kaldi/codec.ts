/** A codec reads and writes one kind of value, so that the code for files, archives and scripts serves every kind. */

import { checkFlag, checkOptions } from "../../base/checks.js";
import { describe, quote } from "../../base/describe.js";
import type { FloatType } from "../../base/dtype.js";
import { ArgumentError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { numberHint, parseInteger } from "../bytes/decimal.js";
import type { FileKind } from "../bytes/identify.js";
import { type CompressionMethod, checkCompression } from "./compressed.js";
import { type FloatArrayOf, nextMatrix, nextVector } from "./matrix-reader.js";
import { type MatrixRange, sliceMatrix, sliceVector } from "./range.js";
import type { KaldiReader } from "./reader.js";
import { isToken, type KaldiWriter } from "./writer.js";

/** How values are written. */
export interface WriteOptions {
  /** Kaldi's binary mode, or else its text mode. True by default. */
  readonly binary?: boolean;
  /** Lossy compression of matrices, in binary mode. None by default. */
  readonly compression?: CompressionMethod;
}

/** The kind of value that a table holds. Take one from `codecs`, or `waveCodec` from `stridewise/audio`. */
export interface Codec<out Value> {
  /** For messages, such as "a matrix". */
  readonly description: string;
  /** @internal What `identify` calls a file that holds one such value. */
  readonly fileKind?: FileKind;
  /** @internal Starts at the header, if there is one. Running out of bytes must be a TruncatedError. */
  read(reader: KaldiReader): Value;
  /** @internal Writes the header too. */
  write(writer: KaldiWriter, value: Value, options: WriteOptions): void;
  /** @internal Absent if scripts cannot select a part of such a value. */
  slice?(value: Value, range: MatrixRange): Value;
}

/** Reads as `type`, or as stored if there is none. Writes in the precision of the value. */
export function matrixCodec<Type extends FloatType>(type?: Type): Codec<HostMatrix<FloatArrayOf<Type>>> {
  return {
    description: "a matrix",
    fileKind: "array",
    read(reader) {
      reader.readHeader();
      return nextMatrix(reader, type);
    },
    write(writer, matrix, { compression }) {
      writer.writeHeader();
      writer.writeMatrix(matrix, compression);
    },
    slice: sliceMatrix,
  };
}

/** Reads as `type`, or as stored if there is none. Writes in the precision of the value. */
export function vectorCodec<Type extends FloatType>(type?: Type): Codec<FloatArrayOf<Type>> {
  return {
    description: "a vector",
    fileKind: "array",
    read(reader) {
      reader.readHeader();
      return nextVector(reader, type);
    },
    write(writer, vector) {
      writer.writeHeader();
      writer.writeVector(vector);
    },
    slice: sliceVector,
  };
}

/** An integer vector in a file of its own has the layout of one in a model, which differs from that in a table. */
export const loneIntVectorCodec: Codec<Int32Array> = {
  description: "an integer vector",
  fileKind: "array",
  read(reader) {
    reader.readHeader();
    return reader.readIntVector();
  },
  write(writer, values) {
    writer.writeHeader();
    writer.writeIntVector(checkIntegers(values));
  },
};

const intVector: Codec<Int32Array> = {
  description: "an integer vector",
  read(reader) {
    reader.readHeader();
    if (!reader.binary) return readIntegerLine(reader);
    const length = reader.readSize();
    reader.require(5 * length, `an integer vector of ${length}`);
    return new Int32Array(length).map(() => reader.readInt());
  },
  write(writer, values) {
    writer.writeHeader();
    if (writer.binary) writer.writeInt(values.length);
    for (const value of checkIntegers(values)) writer.writeInt(value);
    writer.breakLine();
  },
};

const int: Codec<number> = {
  description: "an integer",
  read(reader) {
    reader.readHeader();
    if (reader.binary) return reader.readInt();
    const start = reader.position;
    const values = readIntegerLine(reader);
    if (values.length !== 1) throw reader.error(`Expected one integer, but found ${values.length}`, start);
    return values[0];
  },
  write(writer, value) {
    writer.writeHeader();
    writer.writeInt(value);
    writer.breakLine();
  },
};

/** A word is stored as text, in a binary archive too. */
const token: Codec<string> = {
  description: "a word",
  read(reader) {
    const start = reader.position;
    const word = reader.readLine().trim();
    if (!isToken(word)) throw reader.error(`Expected one word after the key, but found ${quote(word)}`, start);
    return word;
  },
  write(writer, word) {
    if (!isToken(word)) throw new ArgumentError(`Expected one word, not ${describe(word)}`);
    writer.writeLine(word);
  },
};

/** The kinds of value in Kaldi's tables. Matrices and vectors are read from any precision or compression. */
export const codecs: {
  /** Matrices of float32, as in features. */
  readonly matrix: Codec<HostMatrix>;
  /** Matrices of float64, as in CMVN statistics. */
  readonly doubleMatrix: Codec<HostMatrix<Float64Array>>;
  /** Vectors of float32, as in i-vectors. */
  readonly vector: Codec<Float32Array>;
  /** Vectors of float64. */
  readonly doubleVector: Codec<Float64Array>;
  /** Vectors of integers, as in alignments. */
  readonly intVector: Codec<Int32Array>;
  /** One integer, as in utt2num_frames. */
  readonly int: Codec<number>;
  /** One word, as in utt2spk. */
  readonly token: Codec<string>;
} = {
  matrix: matrixCodec("float32"),
  doubleMatrix: matrixCodec("float64"),
  vector: vectorCodec("float32"),
  doubleVector: vectorCodec("float64"),
  intVector,
  int,
  token,
};

export function checkCodec(codec: Codec<unknown>): void {
  if (typeof codec?.read === "function") return;
  throw new ArgumentError(`A table needs a codec such as codecs.matrix, not ${describe(codec)}`);
}

export function checkWriteOptions(
  call: string,
  options: WriteOptions | undefined,
  names: readonly (keyof WriteOptions)[] = ["binary", "compression"],
): WriteOptions & { binary: boolean } {
  const { binary = true, compression } = checkOptions(call, options, names);
  return { binary: checkFlag("binary", binary), compression: checkCompression(compression) };
}

function readIntegerLine(reader: KaldiReader): Int32Array {
  const start = reader.position;
  const words = reader.remaining === 0 && !reader.partial ? null : reader.readLine().match(/\S+/g);
  return Int32Array.from(words ?? [], (word) => {
    const value = parseInteger(word);
    if (value !== undefined) return value;
    throw reader.error(`Expected an integer, but found ${quote(word)}${numberHint(word)}`, start);
  });
}

function checkIntegers(values: Int32Array): Int32Array {
  if (values instanceof Int32Array) return values;
  throw new ArgumentError("An integer vector must be an Int32Array");
}
