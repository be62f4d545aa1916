/** Wave files to samples and back. */

import { ArgumentError, LimitError } from "../../../base/errors.js";
import type { Bytes } from "../../../io/bytes/bytes.js";
import { encodeText } from "../../../io/bytes/text.js";
import type { Codec } from "../../../io/kaldi/codec.js";
import { decodeObject } from "../../../io/kaldi/object.js";
import type { KaldiReader } from "../../../io/kaldi/reader.js";
import { MAX_CHANNELS } from "../limits.js";
import { checkRecording, INT16_FULL_SCALE, type Recording, type Samples, toInt16Scale } from "../samples.js";
import { readWaveHeader, type WaveFormat } from "./wave-header.js";
import { measureWave } from "./wave-length.js";

/** The length of the header that `writeWave` writes. */
const HEADER_BYTES = 44;

/** The sound in a wave file. Whatever the file's depth, the samples are on Kaldi's 16-bit scale. */
export interface Wave<Channel extends Samples = Float32Array> extends Recording<Channel> {
  /** Full volume is ±32768. */
  readonly sampleScale: "int16";
  /** The file ends before the length that its header states, and `channels` holds what there is. */
  readonly truncated: boolean;
}

/**
 * Reads a wave file, gzipped or not: integers of 8 to 32 bits, floats, A-law or µ-law, in any number of channels.
 *
 * Another kind of file is a `WrongFormatError` that names it, and a damaged one a `FormatError`.
 */
export function readWave(bytes: Uint8Array | ArrayBuffer): Wave {
  if (typeof bytes === "string") throw new ArgumentError("readWave takes the bytes of a file, not its name");
  return decodeObject(bytes, waveCodec);
}

/** As `waveCodec`, but 16-bit mono samples are a view of the file: converting them would take as long as their FFT. */
export const borrowingWaveCodec: Omit<Codec<Wave<Samples>>, "slice"> = {
  description: "a wave file",
  fileKind: "wave",
  read(reader) {
    const header = readWaveHeader(reader);
    const { dataBytes, truncated, end } = measureWave(reader, header);
    const channels = readChannels(reader, header.format, dataBytes);
    reader.position = end;
    return { channels, sampleRate: header.format.sampleRate, sampleScale: "int16", truncated };
  },
  write(writer, wave) {
    const bytes = writeWave(wave);
    // A length of 0 also stands for an unknown one, so Kaldi would take the rest of the table for its samples.
    if (bytes.length === HEADER_BYTES) throw new ArgumentError("A table cannot hold a recording with no samples");
    writer.writeBytes(bytes);
  },
};

/** For tables of recordings: a wav.scp, or an archive as `wav-copy` writes it. */
export const waveCodec: Codec<Wave> = {
  ...borrowingWaveCodec,
  read(reader) {
    const wave = borrowingWaveCodec.read(reader);
    const widen = (samples: Samples) => (samples instanceof Int16Array ? new Float32Array(samples) : samples);
    return { ...wave, channels: wave.channels.map(widen) };
  },
};

/** Reads whole blocks of interleaved samples, and gives each channel on the 16-bit scale. */
export function readChannels(reader: KaldiReader, format: WaveFormat, dataBytes: number): Samples[] {
  const { channelCount, bytesPerSample } = format;
  const data = reader.readBytes(dataBytes);
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  const stride = channelCount * bytesPerSample;
  const length = Math.floor(data.length / stride);
  return Array.from({ length: channelCount }, (_, channel) => {
    if (!isPlainInt16(format)) return decode(sampleReader(view, format), channel * bytesPerSample, stride, length);
    // The bytes of a stream are overwritten when more arrive.
    const samples = data.byteOffset % 2 === 0 && !reader.partial ? data : data.slice();
    return new Int16Array(samples.buffer, samples.byteOffset, length);
  });
}

function isPlainInt16({ coding, bytesPerSample, littleEndian, channelCount }: WaveFormat): boolean {
  return coding === "integer" && bytesPerSample === 2 && littleEndian && channelCount === 1;
}

function decode(sampleAt: (byte: number) => number, start: number, stride: number, length: number): Float32Array {
  const samples = new Float32Array(length);
  for (let i = 0; i < length; i++) samples[i] = sampleAt(start + i * stride);
  return samples;
}

function sampleReader(view: DataView, { coding, bytesPerSample, littleEndian }: WaveFormat): (byte: number) => number {
  if (coding === "a-law") return (at) => expandALaw(view.getUint8(at));
  if (coding === "mu-law") return (at) => expandMuLaw(view.getUint8(at));
  if (coding === "float") {
    if (bytesPerSample === 4) return (at) => view.getFloat32(at, littleEndian) * INT16_FULL_SCALE;
    return (at) => view.getFloat64(at, littleEndian) * INT16_FULL_SCALE;
  }
  if (bytesPerSample === 1) return (at) => (view.getUint8(at) - 128) * 256;
  if (bytesPerSample === 2) return (at) => view.getInt16(at, littleEndian);
  if (bytesPerSample === 4) return (at) => view.getInt32(at, littleEndian) / 65536;
  const [high, low] = littleEndian ? [1, 0] : [0, 2];
  return (at) => view.getInt16(at + high, littleEndian) + view.getUint8(at + low) / 256;
}

/** G.711 codes are small floats: a sign, three bits of exponent and four of mantissa, with some bits inverted. */
function expandALaw(code: number): number {
  const bits = code ^ 0x55;
  const exponent = (bits >> 4) & 7;
  const mantissa = ((bits & 15) << 4) + 8;
  const size = exponent === 0 ? mantissa : (mantissa + 256) << (exponent - 1);
  return bits & 0x80 ? size : -size;
}

function expandMuLaw(code: number): number {
  const bits = code ^ 0xff;
  const biased = (((bits & 15) << 3) + 132) << ((bits >> 4) & 7);
  return bits & 0x80 ? 132 - biased : biased - 132;
}

/** Writes a 16-bit PCM wave file, the kind that Kaldi reads. Samples are rounded, and clipped at full volume. */
export function writeWave(recording: Recording): Bytes {
  checkRecording(recording);
  const { channels, sampleRate, sampleScale } = recording;
  const stride = 2 * channels.length;
  const size = HEADER_BYTES + stride * channels[0].length;
  if (channels.length > MAX_CHANNELS || size >= 2 ** 32) {
    throw new LimitError(`A wave file holds at most ${MAX_CHANNELS} channels and 4 GiB`);
  }

  const bytes = new Uint8Array(size);
  const view = new DataView(bytes.buffer);
  bytes.set(encodeText("RIFF    WAVEfmt "));
  view.setUint32(4, size - 8, true);
  view.setUint32(16, 16, true);
  view.setUint16(20, 1, true);
  view.setUint16(22, channels.length, true);
  view.setUint32(24, sampleRate, true);
  view.setUint32(28, sampleRate * stride, true);
  view.setUint16(32, stride, true);
  view.setUint16(34, 16, true);
  bytes.set(encodeText("data"), 36);
  view.setUint32(40, size - HEADER_BYTES, true);
  channels.forEach((channel, index) => {
    toInt16Scale(channel, sampleScale).forEach((sample, i) => {
      const clipped = Math.max(-INT16_FULL_SCALE, Math.min(Math.round(sample), INT16_FULL_SCALE - 1));
      view.setInt16(HEADER_BYTES + i * stride + 2 * index, clipped, true);
    });
  });
  return bytes;
}
