/** Recordings by key, and their features, for every subcommand that takes audio. */

import { ArgumentError, LimitError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { Entry } from "../../io/kaldi/archive.js";
import { isSpecifier, parseInputName } from "../../node/files/specifier.js";
import { readTable } from "../../node/tables/table-reader.js";
import { readValue } from "../../node/tables/value-reader.js";
import type { ExtractionOptions, FeatureExtractor } from "../../speech/audio/extractor.js";
import type { CommonFeatureOptions } from "../../speech/audio/options.js";
import type { Samples } from "../../speech/audio/samples.js";
import { borrowingWaveCodec, type Wave } from "../../speech/audio/wave/wave.js";
import { keyFor } from "../key.js";
import { type Session, Skip } from "../session.js";

export async function* readRecordings(input: string, { access }: Session): AsyncGenerator<Entry<Wave<Samples>>> {
  if (isSpecifier(input)) return yield* readTable(input, borrowingWaveCodec, access);
  yield [keyFor(parseInputName(input)), await readValue(input, borrowingWaveCodec, access)];
}

/** In float32, as Kaldi compares and writes it. */
export function durationOf({ channels, sampleRate }: Wave<Samples>): number {
  return Math.fround(channels[0].length / sampleRate);
}

/** Skips a recording that gives no frames or that Kaldi's programs skip, and warns where they do. */
export function extract(
  extractor: FeatureExtractor,
  [key, wave]: Entry<Wave<Samples>>,
  { channel = -1, minDuration = 0 }: CommonFeatureOptions,
  session: Session,
  extraction?: ExtractionOptions,
): HostMatrix | Skip {
  const seconds = durationOf(wave);
  const name = JSON.stringify(key);
  if (seconds === 0) return new Skip("the wave file has no samples");
  if (wave.truncated) session.warn(`${name} is shorter than its header says: using its ${seconds.toFixed(2)} s`);
  if (seconds < Math.fround(minDuration)) return new Skip(`its ${seconds.toFixed(2)} s are under --min-duration`);
  if (channel === -1 && wave.channels.length > 1) {
    session.warn(`${name} has ${wave.channels.length} channels and --channel is not set: using the first`);
  }
  try {
    const features = extractor.computeOnHost(wave, extraction);
    return features.rows > 0
      ? features
      : new Skip(extraction?.vad ? "no frame is voiced" : "it is shorter than one frame");
  } catch (error) {
    if (error instanceof ArgumentError || error instanceof LimitError) return new Skip(error.message);
    throw error;
  }
}
