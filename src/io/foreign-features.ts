/** Reads the feature files of HTK and of Sphinx: a short header and then frames of float32, all big-endian. */

import { UnsupportedError } from "../base/errors.js";
import type { NdArray } from "./arrays/nd-array.js";
import type { Codec } from "./kaldi/codec.js";
import { sliceMatrix } from "./kaldi/range.js";
import type { KaldiReader } from "./kaldi/reader.js";

/** The parts of HTK's parameter kind. */
const HTK = { baseKind: 0o77, compressed: 0o2000, checksum: 0o10000, quantized: 0o40000 };

/** Waveforms, integer reflection coefficients and discrete data, which are stored in 16 bits. */
const HTK_INTEGER_KINDS = [0, 5, 10];

/** The file does not say. This is Sphinx's default, and all that Kaldi reads. */
const SPHINX_COLUMNS = 13;

export const htkFeatures = readOnlyCodec("HTK features", (reader) => {
  const start = reader.position;
  const header = reader.readView(12, "an HTK header");
  const [rows, period, rowBytes, kind] = [
    header.getInt32(0),
    header.getInt32(4),
    header.getInt16(8),
    header.getUint16(10),
  ];
  const malformed = () => reader.error(`Expected an HTK header, but found ${rows} frames of ${rowBytes} bytes`, start);
  if (rows < 0 || period < 0 || rowBytes < (rows === 0 ? 0 : 1)) throw malformed();
  if (kind & (HTK.compressed | HTK.quantized) || HTK_INTEGER_KINDS.includes(kind & HTK.baseKind)) {
    throw new UnsupportedError(
      `Only HTK files of plain floats are read, and the kind ${kind} is compressed, quantised or a waveform`,
    );
  }
  if (rowBytes % 4 !== 0) throw malformed();
  const frames = readFrames(reader, rows, rowBytes / 4);
  if (kind & HTK.checksum && (reader.partial || reader.remaining > 0)) reader.readBytes(2, "an HTK checksum");
  return frames;
});

export const sphinxFeatures = readOnlyCodec("Sphinx features", (reader) => {
  const start = reader.position;
  const count = reader.readView(4, "a Sphinx header").getInt32(0);
  if (count >= 0 && count % SPHINX_COLUMNS === 0) return readFrames(reader, count / SPHINX_COLUMNS, SPHINX_COLUMNS);
  throw reader.error(`Expected big-endian frames of ${SPHINX_COLUMNS} values, but the header counts ${count}`, start);
});

function readOnlyCodec(description: string, read: (reader: KaldiReader) => NdArray): Codec<NdArray> {
  return {
    description,
    fileKind: "array",
    read,
    write() {
      throw new UnsupportedError(`${description} are only read`);
    },
    slice({ shape, data }, range) {
      const part = sliceMatrix({ rows: shape[0], cols: shape[1], data: data as Float32Array }, range);
      return { shape: [part.rows, part.cols], data: part.data };
    },
  };
}

function readFrames(reader: KaldiReader, rows: number, cols: number): NdArray {
  const view = reader.readView(4 * rows * cols, `${rows} frames of ${cols} values`);
  const data = new Float32Array(rows * cols);
  for (let i = 0; i < data.length; i++) data[i] = view.getFloat32(4 * i);
  return { shape: [rows, cols], data };
}
