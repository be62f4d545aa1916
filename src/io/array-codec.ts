/** Matrices, vectors and integer vectors as one kind of value, for copying files without being told what they hold. */

import type { FloatArray, FloatType } from "../base/dtype.js";
import { ShapeError } from "../base/errors.js";
import type { HostMatrix } from "../base/host-matrix.js";
import { formatShape } from "../base/layout.js";
import type { NdArray } from "./arrays/nd-array.js";
import { type Codec, codecs, matrixCodec, vectorCodec } from "./kaldi/codec.js";
import { sliceMatrix, sliceVector } from "./kaldi/range.js";
import type { KaldiReader } from "./kaldi/reader.js";

export const ARRAY_KINDS = ["matrix", "vector", "int-vector"] as const;

export type ArrayKind = (typeof ARRAY_KINDS)[number];

export interface ArrayCodecOptions {
  /** Detected for each value if absent. */
  readonly kind?: ArrayKind;
  /** As stored if absent. */
  readonly dtype?: FloatType;
  /** How integer vectors are laid out; by default, as in a table. */
  readonly intVector?: Codec<Int32Array>;
}

/** Make one for each table, since it has state: in text, "[ ]" is taken to be of the same kind as the value before it, or else a matrix. */
export function arrayCodec({ kind, dtype, intVector = codecs.intVector }: ArrayCodecOptions = {}): Codec<NdArray> {
  const matrix = matrixCodec(dtype);
  const vector = vectorCodec(dtype);
  let lastWasVector = false;

  function readArray(reader: KaldiReader): NdArray {
    const found = kind ?? peekKind(reader, intVector === codecs.intVector);
    if (found === "vector") return fromVector(vector.read(reader));
    if (found === "int-vector") return fromVector(intVector.read(reader));
    const value = matrix.read(reader);
    const isVector = found === "row" && (value.rows === 0 ? lastWasVector : value.rows === 1);
    return isVector ? fromVector(value.data) : fromMatrix(value);
  }

  return {
    description: "a matrix or vector",
    fileKind: "array",
    read(reader) {
      const array = readArray(reader);
      lastWasVector = array.shape.length === 1;
      return array;
    },
    write(writer, array, options) {
      if (array.shape.length !== 1) matrix.write(writer, toMatrix(array), options);
      else if (areFloats(array.data)) vector.write(writer, array.data, options);
      else intVector.write(writer, new Int32Array(array.data), options);
    },
    slice: (array, range) =>
      array.shape.length === 1
        ? fromVector(sliceVector(array.data, range))
        : fromMatrix(sliceMatrix(toMatrix(array), range)),
  };
}

/**
 * In text, Kaldi breaks the line after a matrix's "[" and not after a vector's.
 * "row" means numbers on the line of the "[": a vector, unless more rows follow.
 */
function peekKind(reader: KaldiReader, inTable: boolean): ArrayKind | "row" {
  // Otherwise a file that is cut off here would read as an empty vector of integers.
  reader.require(1, "a matrix or vector");
  const start = reader.position;
  reader.readHeader();
  let kind: ArrayKind | "row";
  if (reader.binary) {
    reader.require(2, "a matrix or vector");
    const [first, second] = reader.bytes.subarray(reader.position);
    kind = first === 4 ? "int-vector" : second === 0x56 ? "vector" : "matrix";
  } else {
    // The "[" may be on a later line, so a stream must wait for the next byte that is not space.
    if (reader.peek() < 0 && reader.partial) reader.require(1, "a matrix or vector");
    if (reader.peek() !== 0x5b) kind = inTable ? "int-vector" : "matrix";
    else kind = /^\[\s*$/.test(reader.readLine()) ? "matrix" : "row";
  }
  reader.position = start;
  return kind;
}

function areFloats(data: NdArray["data"]): data is FloatArray {
  return data instanceof Float32Array || data instanceof Float64Array;
}

function fromVector(data: NdArray["data"]): NdArray {
  return { shape: [data.length], data };
}

function fromMatrix({ rows, cols, data }: HostMatrix<FloatArray>): NdArray {
  return { shape: [rows, cols], data };
}

/** Kaldi has no matrices of integers, so those become the smaller float that holds them exactly. */
function toMatrix({ shape, data }: NdArray): HostMatrix<FloatArray> {
  if (shape.length !== 2) {
    throw new ShapeError(`Kaldi's files hold vectors and matrices, and this array's shape is ${formatShape(shape)}`);
  }
  const [rows, cols] = shape;
  if (areFloats(data)) return { rows, cols, data };
  const fitsFloat32 = data.every((value) => Math.fround(value) === value);
  return { rows, cols, data: fitsFloat32 ? new Float32Array(data) : new Float64Array(data) };
}
