/**
 * Where a wave file's samples end, and where the file ends. The header gives a size for each, but programs that write
 * to pipes or are interrupted leave them wrong. So the sizes are checked against what follows the samples: more
 * chunks, the next entry of an archive, or the end of the input.
 */

import { byteString } from "../../../io/bytes/text.js";
import type { KaldiReader } from "../../../io/kaldi/reader.js";
import type { WaveHeader } from "./wave-header.js";

/** Enough for the key of an archive's next entry, and more than the stray bytes that writers leave. */
const LOOKAHEAD_BYTES = 1024;

const NEXT_ENTRY = /^\s*[^\0- ]+[ \t](?:RIF[FX]|RF64).{4}WAVE/s;

export const RUNS_INTO_NEXT = "This wave file does not state its true length, so it runs into the one that follows it";

export interface WaveLength {
  /** The bytes of samples that are there. */
  readonly dataBytes: number;
  /** The header states more. */
  readonly truncated: boolean;
  /** Where in the input the file ends. */
  readonly end: number;
}

/** The reader is at the first sample, and stays there. */
export function measureWave(reader: KaldiReader, { format, dataBytes, riffEnd }: WaveHeader): WaveLength {
  const { bytes, position: start } = reader;
  /** `end`, or the end of the input if that comes first. With a stream, this throws until enough has arrived. */
  const reach = (end: number) => {
    if (reader.partial) reader.require(end === Infinity ? reader.remaining + 1 : end - start, "a wave file");
    return Math.min(end, bytes.length);
  };
  /** For a size that is missing or wrong: takes everything up to `limit` as samples. */
  const samplesUpTo = (limit: number, truncated = false): WaveLength => {
    const end = reach(limit);
    if (hasWaveHeader(bytes.subarray(start, end))) throw reader.error(RUNS_INTO_NEXT);
    return { dataBytes: end - start, truncated, end };
  };

  if (dataBytes === undefined) return samplesUpTo(Infinity);
  if (reach(start + dataBytes) < start + dataBytes) return samplesUpTo(Infinity, true);
  const limit = riffEnd ?? Infinity;
  for (let at = start, size = dataBytes; ; ) {
    at = reach(at + size);
    // Chunks are padded to an even length, but not by every writer.
    if (size % 2 === 1 && reach(at + 1) > at && bytes[at] === 0) at++;
    const next = at < limit ? byteString(bytes, at, reach(at + LOOKAHEAD_BYTES) - at) : "";
    if (next === "" || NEXT_ENTRY.test(next)) return { dataBytes, truncated: false, end: at };

    const end = reach(limit);
    if (/^[ -~]{4}.{4}/s.test(next)) {
      size = 8 + new DataView(bytes.buffer, bytes.byteOffset + at + 4).getUint32(0, format.littleEndian);
      // Some writers count a chunk's header twice, or not at all.
      if (at + size <= (riffEnd ?? end) + 8) continue;
    }
    // What is left is no chunk. Straight after the samples it is more of them, unless it is only stray bytes or padding.
    const isAfterSamples = at <= start + dataBytes + 1;
    if (isAfterSamples && (riffEnd === undefined || dataBytes === 0)) return samplesUpTo(Infinity);
    const isStray = end - at < LOOKAHEAD_BYTES || bytes.subarray(at, end).every((byte) => byte === 0);
    return isAfterSamples && !isStray ? samplesUpTo(limit) : { dataBytes, truncated: false, end };
  }
}

export function hasWaveHeader(bytes: Uint8Array): boolean {
  for (let at = bytes.indexOf(0x57, 8); at >= 0; at = bytes.indexOf(0x57, at + 1)) {
    if (bytes[at + 1] === 0x41 && /^(?:RIF[FX]|RF64).{4}WAVE/s.test(byteString(bytes, at - 8, 12))) return true;
  }
  return false;
}
