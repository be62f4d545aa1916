/** Files that hold one value and no key. */

import { checkOptions } from "../../base/checks.js";
import { describe, quote } from "../../base/describe.js";
import type { FloatArray, FloatType } from "../../base/dtype.js";
import { ArgumentError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { Bytes } from "../bytes/bytes.js";
import { explainFailure } from "../bytes/identify.js";
import { type FileContents, unwrap } from "../bytes/source.js";
import {
  type Codec,
  checkWriteOptions,
  loneIntVectorCodec,
  matrixCodec,
  vectorCodec,
  type WriteOptions,
} from "./codec.js";
import type { FloatArrayOf } from "./matrix-reader.js";
import { KaldiReader } from "./reader.js";
import { KaldiWriter } from "./writer.js";

/** How a matrix or a vector is read. */
export interface ReadOptions<Type extends FloatType = FloatType> {
  /** The precision of the result. By default float32, but float64 for binary doubles and for text with an integer that float32 would change. */
  readonly dtype?: Type;
}

/** Reads a Kaldi matrix: text, binary of either precision, or compressed; gzipped or not. */
export function readMatrix<Type extends FloatType = FloatType>(
  contents: FileContents,
  options?: ReadOptions<Type>,
): HostMatrix<FloatArrayOf<Type>> {
  return decodeObject(contents, matrixCodec(typeIn("readMatrix", options)));
}

/** Writes a Kaldi matrix in the precision of its data. */
export function writeMatrix(matrix: HostMatrix<FloatArray>, options?: WriteOptions): Bytes {
  return encodeObject(matrix, matrixCodec(), checkWriteOptions("writeMatrix", options));
}

/** Reads a Kaldi vector: text or binary of either precision; gzipped or not. */
export function readVector<Type extends FloatType = FloatType>(
  contents: FileContents,
  options?: ReadOptions<Type>,
): FloatArrayOf<Type> {
  return decodeObject(contents, vectorCodec(typeIn("readVector", options)));
}

/** Writes a Kaldi vector in the precision of its data. */
export function writeVector(vector: FloatArray, options?: Pick<WriteOptions, "binary">): Bytes {
  return encodeObject(vector, vectorCodec(), checkWriteOptions("writeVector", options, ["binary"]));
}

/** Reads a file of one integer vector, which in text is `[ 1 2 3 ]`. */
export function readIntVector(contents: FileContents): Int32Array {
  return decodeObject(contents, loneIntVectorCodec);
}

/** Writes a file of one integer vector. */
export function writeIntVector(vector: Int32Array, options?: Pick<WriteOptions, "binary">): Bytes {
  return encodeObject(vector, loneIntVectorCodec, checkWriteOptions("writeIntVector", options, ["binary"]));
}

export function decodeObject<Value>(contents: FileContents, codec: Codec<Value>): Value {
  const bytes = unwrap(contents);
  const reader = new KaldiReader(bytes);
  const { description, fileKind } = codec;
  return explainFailure(bytes, description, fileKind ? [fileKind] : [], () => {
    const value = codec.read(reader);
    // A second matrix, say, must not be dropped in silence. Other formats have their own rules for what may follow.
    if (fileKind === "array" && !reader.atEnd()) {
      reader.skipSpace();
      const rest = quote(bytes.subarray(reader.position));
      throw reader.error(`Expected nothing after ${description}, but found ${rest}`);
    }
    return value;
  });
}

export function encodeObject<Value>(value: Value, codec: Codec<Value>, options: WriteOptions = {}): Bytes {
  const writer = new KaldiWriter(options.binary ?? true);
  codec.write(writer, value, options);
  return writer.finish();
}

function typeIn<Type extends FloatType>(call: string, options: ReadOptions<Type> | undefined): Type | undefined {
  const { dtype } = checkOptions(call, options, ["dtype"]);
  if (dtype === undefined || dtype === "float32" || dtype === "float64") return dtype;
  throw new ArgumentError(`dtype must be "float32" or "float64", not ${describe(dtype)}`);
}
