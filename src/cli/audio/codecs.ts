/** The kinds of value that only `mfcc` and `fbank` read or write. */

import { quote } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { numberHint, parseNumber } from "../../io/bytes/decimal.js";
import type { Codec } from "../../io/kaldi/codec.js";

/** One number for each key, as in a map of warp factors or in utt2dur. */
export const numberCodec: Codec<number> = {
  description: "a number",
  read(reader) {
    reader.readHeader();
    if (reader.binary) return reader.readFloat();
    const start = reader.position;
    const text = reader.readLine().trim();
    const value = parseNumber(text);
    if (value !== undefined) return value;
    throw reader.error(`Expected a number, but found ${quote(text)}${numberHint(text)}`, start);
  },
  write(writer, value) {
    writer.writeHeader();
    writer.writeFloat(value);
    writer.breakLine();
  },
};

/** The flags of HTK's parameter kind that say what the extra column holds. */
const HTK_HAS_ENERGY = 0o100;
const HTK_HAS_ZEROTH = 0o20000;

/** HTK's parameter files: a header of 12 bytes and then the frames, all big-endian. */
export function htkCodec(baseKind: number, useEnergy: boolean, frameShiftMs: number): Codec<HostMatrix> {
  return {
    description: "an HTK parameter file",
    read(reader) {
      throw reader.error("HTK parameter files cannot be read");
    },
    write(writer, { rows, cols, data }) {
      if (!writer.binary) throw new ArgumentError("HTK's format has no text form: take the t out of the wspecifier");
      const view = new DataView(new ArrayBuffer(12 + data.byteLength));
      view.setInt32(0, rows);
      view.setInt32(4, Math.round(frameShiftMs * 1e4));
      view.setInt16(8, 4 * cols);
      view.setUint16(10, baseKind | (useEnergy ? HTK_HAS_ENERGY : HTK_HAS_ZEROTH));
      for (let i = 0; i < data.length; i++) view.setFloat32(12 + 4 * i, data[i]);
      writer.writeBytes(view);
    },
  };
}
