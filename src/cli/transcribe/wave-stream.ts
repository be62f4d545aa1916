/** Reads a wave file piece by piece, and finds the same samples in it as `readWave` does. */

import { FormatError } from "../../base/errors.js";
import { KaldiReader, TruncatedError } from "../../io/kaldi/reader.js";
import { readWaveHeader, type WaveFormat, type WaveHeader } from "../../speech/audio/wave/wave-header.js";
import { hasWaveHeader, measureWave, RUNS_INTO_NEXT } from "../../speech/audio/wave/wave-length.js";
import type { ByteStream } from "./byte-stream.js";

/** The chunks before the samples are held whole. */
export const MAX_WAVE_HEADER_BYTES = 2 ** 24;

/** How much of what follows the stated samples is looked at, to tell whether it is more of them. */
const TAIL_BYTES = 2 ** 20;

/** At most a second of a recording. */
export interface Piece {
  readonly format: WaveFormat;
  /** Interleaved samples, the same number for each channel. */
  readonly bytes: Uint8Array;
  /** The length of all that is to be transcribed, if that is known. */
  readonly totalSeconds?: number;
}

/** The bytes of one sample of every channel. */
export function blockBytes({ bytesPerSample, channelCount }: WaveFormat): number {
  return bytesPerSample * channelCount;
}

export function secondsIn(byteCount: number, format: WaveFormat): number {
  return byteCount / blockBytes(format) / format.sampleRate;
}

/** Takes nothing from the stream if it throws. */
export async function takeWaveHeader(stream: ByteStream): Promise<WaveHeader> {
  for (let wanted = 1; ; ) {
    const bytes = await stream.peek(wanted);
    const reader = new KaldiReader(bytes, { partial: bytes.length >= wanted });
    try {
      const header = readWaveHeader(reader);
      stream.drop(reader.position);
      return header;
    } catch (error) {
      if (!(error instanceof TruncatedError && reader.partial)) throw error;
      wanted = error.shortage.length;
      if (wanted > MAX_WAVE_HEADER_BYTES) {
        throw new FormatError(`The wave file's header is longer than the limit of ${MAX_WAVE_HEADER_BYTES} bytes`);
      }
    }
  }
}

/** Takes samples up to the position `end`. */
export async function* takePieces(
  stream: ByteStream,
  format: WaveFormat,
  end = Infinity,
  totalSeconds?: number,
): AsyncGenerator<Piece> {
  for await (const bytes of stream.take(end, blockBytes(format), format.sampleRate)) {
    yield { format, bytes, totalSeconds };
  }
}

/** Takes the samples that follow the header. */
export async function* takeWaveSamples(
  stream: ByteStream,
  { format, dataBytes, riffEnd }: WaveHeader,
  warn: (message: string) => void,
): AsyncGenerator<Piece> {
  const start = stream.position;
  let end = Infinity;
  if (dataBytes !== undefined) {
    // The last block stays in the stream, so that `measureWave` sees samples and then what follows them.
    const statedEnd = start + dataBytes;
    yield* takePieces(stream, format, statedEnd - 1, secondsIn(dataBytes, format));
    const rest = { format, dataBytes: statedEnd - stream.position, riffEnd: riffEnd && riffEnd - stream.position };
    const measured = measureWave(new KaldiReader(await stream.peek(TAIL_BYTES)), rest);
    if (measured.dataBytes <= rest.dataBytes) {
      yield* takePieces(stream, format, statedEnd);
      const seconds = secondsIn(stream.position - start, format).toFixed(2);
      if (measured.truncated) warn(`it is shorter than its header says: using its ${seconds} s`);
      return;
    }
    if (dataBytes > 0) end = riffEnd ?? Infinity;
  }
  for await (const piece of takePieces(stream, format, end)) {
    if (hasWaveHeader(piece.bytes)) throw new FormatError(RUNS_INTO_NEXT);
    yield piece;
  }
}
