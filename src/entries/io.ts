/** Kaldi's and NumPy's files, and safetensors: bytes in, bytes out. Nothing here needs an engine or Node. */

export type { HostMatrix } from "../base/host-matrix.js";
export type { NdArray, WritableArray } from "../io/arrays/nd-array.js";
export { readNpy, writeNpy } from "../io/arrays/npy.js";
export { type NpzArray, readNpz, type WriteNpzOptions, writeNpz } from "../io/arrays/npz.js";
export {
  readSafetensors,
  type Safetensors,
  type WriteSafetensorsOptions,
  writeSafetensors,
} from "../io/arrays/safetensors.js";
export type { Bytes } from "../io/bytes/bytes.js";
export { type Chunks, type FileContents, readText } from "../io/bytes/source.js";
export { type Entry, readArchive, streamArchive, writeArchive } from "../io/kaldi/archive.js";
export { type Codec, codecs, type WriteOptions } from "../io/kaldi/codec.js";
export type { CompressionMethod } from "../io/kaldi/compressed.js";
export type { FloatArrayOf } from "../io/kaldi/matrix-reader.js";
export {
  type ReadOptions,
  readIntVector,
  readMatrix,
  readVector,
  writeIntVector,
  writeMatrix,
  writeVector,
} from "../io/kaldi/object.js";
export { type OptionLine, readOptionsFile } from "../io/kaldi/options-file.js";
export { type IndexRange, type MatrixRange, sliceMatrix } from "../io/kaldi/range.js";
export { type InputSource, readScript, type ScriptEntry } from "../io/kaldi/script.js";
