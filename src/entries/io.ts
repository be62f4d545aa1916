/** Kaldi's and NumPy's files: bytes in, bytes out. Nothing here needs an engine or Node. */

export type { HostMatrix } from "../base/host-matrix.js";
export { type Entry, readArchive, streamArchive, writeArchive } from "../io/archive.js";
export type { Bytes } from "../io/bytes.js";
export { type Codec, codecs, type WriteOptions } from "../io/codec.js";
export type { CompressionMethod } from "../io/compressed.js";
export type { FloatArrayOf } from "../io/matrix-reader.js";
export { type NdArray, readNpy, writeNpy } from "../io/npy.js";
export { type NpzArray, readNpz, type WriteNpzOptions, writeNpz } from "../io/npz.js";
export {
  type ReadOptions,
  readIntVector,
  readMatrix,
  readVector,
  writeIntVector,
  writeMatrix,
  writeVector,
} from "../io/object.js";
export { type OptionLine, readOptionsFile } from "../io/options-file.js";
export { type IndexRange, type MatrixRange, sliceMatrix } from "../io/range.js";
export { type InputSource, readScript, type ScriptEntry } from "../io/script.js";
export type { Chunks, FileContents } from "../io/source.js";
