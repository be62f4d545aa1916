/** The chunks of a wave file up to its samples: RIFF, its big-endian twin RIFX, and RF64 for long recordings. */

import { quote } from "../../../base/describe.js";
import { type FormatError, WrongFormatError } from "../../../base/errors.js";
import { byteString } from "../../../io/bytes/text.js";
import type { KaldiReader } from "../../../io/kaldi/reader.js";
import { MAX_CHANNELS, MAX_SAMPLE_RATE } from "../limits.js";

type SampleCoding = "integer" | "float" | "a-law" | "mu-law";

export interface WaveFormat {
  readonly coding: SampleCoding;
  readonly bytesPerSample: number;
  readonly littleEndian: boolean;
  readonly channelCount: number;
  readonly sampleRate: number;
}

export interface WaveHeader {
  readonly format: WaveFormat;
  /** The size of the samples as stated, or undefined for a placeholder. It may be wrong: see wave-length.ts. */
  readonly dataBytes?: number;
  /** Where in the input the RIFF size says that the file ends, or undefined if it was never filled in. */
  readonly riffEnd?: number;
}

const EXTENSIBLE = 0xfffe;

const CODINGS = new Map<number, { coding: SampleCoding; sizes: readonly number[] }>([
  [1, { coding: "integer", sizes: [1, 2, 3, 4] }],
  [3, { coding: "float", sizes: [4, 8] }],
  [6, { coding: "a-law", sizes: [1] }],
  [7, { coding: "mu-law", sizes: [1] }],
]);

const COMPRESSED_CODINGS = new Map([
  [0x02, "ADPCM"],
  [0x11, "IMA ADPCM"],
  [0x31, "GSM"],
  [0x55, "MP3"],
]);

const OTHER_AUDIO: readonly (readonly [RegExp, string])[] = [
  [/^fLaC/, "a FLAC file"],
  [/^OggS/, "an Ogg file"],
  [/^(ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb])/, "an MP3 file"],
  [/^\xff[\xf0\xf1\xf8\xf9]/, "an AAC file"],
  [/^.{4}ftyp/s, "an MP4 or M4A file"],
  [/^.E\xdf\xa3/s, "a WebM or Matroska file"],
  [/^RIFF.{4}AVI /s, "an AVI file"],
  [/^FORM.{4}AIF[FC]/s, "an AIFF file"],
  [/^NIST_1A/, "a NIST SPHERE file"],
  [/^\.snd/, "a Sun audio file"],
  [/^caff/, "a Core Audio file"],
  [/^#!AMR/, "an AMR file"],
];

export const CONVERT = "Convert it to PCM wave, as with: ffmpeg -i INPUT OUTPUT.wav";

/** Leaves the reader at the first sample. */
export function readWaveHeader(reader: KaldiReader): WaveHeader {
  reader.binary = true;
  if (reader.partial) reader.require(12, "the header of a wave file");
  const start = reader.bytes.subarray(reader.position, reader.position + 12);
  const container = byteString(start, 0, 4);
  if (!["RIFF", "RIFX", "RF64"].includes(container)) throw notWave(start);
  const littleEndian = container !== "RIFX";
  const riff = reader.readView(12, "the header of a wave file");
  if (byteString(start, 8, 4) !== "WAVE") throw notWave(start);
  const riffBytes = riff.getUint32(4, littleEndian);
  const riffStart = reader.position - 4;
  let riffEnd = isPlaceholder(riffBytes) ? 0 : riffStart + riffBytes;

  let format: WaveFormat | undefined;
  let longDataBytes: number | undefined;
  for (;;) {
    const at = reader.position;
    const size = reader.readView(8, "a wave file, before its samples").getUint32(4, littleEndian);
    const name = byteString(reader.bytes, at, 4);
    if (name === "data") {
      if (!format) throw reader.error('The samples come before the "fmt " chunk that describes them', at);
      const dataBytes = longDataBytes ?? (isPlaceholder(size) ? undefined : size);
      return { format, dataBytes, riffEnd: riffEnd > reader.position ? riffEnd : undefined };
    }
    const fields = reader.readView(size, `the chunk ${quote(name)}`);
    if (name === "fmt ") format = parseFormat(fields, littleEndian, (reason) => reader.error(reason, at));
    if (name === "ds64" && size >= 16) {
      riffEnd = riffStart + Number(fields.getBigUint64(0, true));
      longDataBytes = Number(fields.getBigUint64(8, true));
    }
    // Chunks are padded to an even length, but not by every writer.
    if (size % 2 === 1 && reader.peek() === 0) reader.position++;
  }
}

/** A program that writes to a pipe cannot go back to fill in the length, and puts about 2³¹ or 2³² instead. */
function isPlaceholder(size: number): boolean {
  return Math.abs(size - 2 ** 31) <= 0x10000 || size >= 2 ** 32 - 0x10000;
}

function parseFormat(fields: DataView, littleEndian: boolean, fault: (reason: string) => FormatError): WaveFormat {
  const short = (at: number) => {
    if (at + 2 > fields.byteLength) throw fault(`The "fmt " chunk has only ${fields.byteLength} bytes`);
    return fields.getUint16(at, littleEndian);
  };
  const bits = short(14);
  // Big-endian writers disagree on whether the inner tag has 16 bits or 32.
  const tag = short(0) === EXTENSIBLE ? short(24) || short(26) : short(0);
  const channelCount = short(2);
  const sampleRate = fields.getUint32(4, littleEndian);

  const known = CODINGS.get(tag);
  if (!known) {
    const name = COMPRESSED_CODINGS.get(tag) ?? `format ${tag}`;
    throw new WrongFormatError(`This wave file is compressed as ${name}. ${CONVERT}`);
  }
  if (channelCount < 1 || channelCount > MAX_CHANNELS) {
    throw fault(`The wave file has ${channelCount} channels, not 1 to ${MAX_CHANNELS}`);
  }
  if (sampleRate < 1 || sampleRate > MAX_SAMPLE_RATE) {
    throw fault(`The sample rate is ${sampleRate} Hz, not 1 to ${MAX_SAMPLE_RATE}`);
  }
  // Samples of 12 or 20 bits fill the top of whole bytes, so they are read as if they had all the bits.
  const bytesPerSample = Math.ceil(bits / 8);
  if (!known.sizes.includes(bytesPerSample)) {
    const sizes = known.sizes.map((size) => 8 * size).join(", ");
    throw fault(
      `The wave file has ${bits}-bit ${known.coding} samples, and only these depths are read: ${sizes}. ${CONVERT}`,
    );
  }
  // A block size that is too large may mean padded samples, if the byte rate does not contradict it.
  const blockBytes = channelCount * bytesPerSample;
  if (short(12) > blockBytes && fields.getUint32(8, littleEndian) !== sampleRate * blockBytes) {
    throw fault(
      `The header gives ${short(12)} bytes to ${channelCount} channels of ${bits} bits, which is ambiguous. ${CONVERT}`,
    );
  }
  return { coding: known.coding, bytesPerSample, littleEndian, channelCount, sampleRate };
}

function notWave(start: Uint8Array): FormatError {
  const other = OTHER_AUDIO.find(([signature]) => signature.test(byteString(start, 0, 12)));
  if (other) return new WrongFormatError(`This is ${other[1]}, not a wave file. ${CONVERT}`);
  return new WrongFormatError(`Expected a wave file, but this starts with ${quote(start)}`);
}
