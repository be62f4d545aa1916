/** Checks the audio that a recogniser is given. The wrong format would otherwise give nonsense, and no error. */

import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import { identify } from "../../io/bytes/identify.js";
import { type AudioFormat, INT16_FULL_SCALE, type SampleScale, type Samples } from "../audio/samples.js";

/** Floats may overshoot full scale, but not by this factor. */
const MOST_OVERSHOOT = 16;

/** Sound that peaks between this and 1 is likely on the unit scale. What is fainter is silence on either. */
const FAINTEST_UNIT_PEAK = 0.01;

/** Audio of 24 bits may start that faintly on the 16-bit scale, so a live recogniser waits this long before it refuses. */
const FAINT_START_SECONDS = 3;

/** Bytes are not taken for floats on fewer than this many of each sign. */
const TELLING_FLOATS = 16;

/** How loud the audio has been so far. */
export interface Level {
  readonly peak: number;
  /** How many samples were not whole numbers. */
  readonly fractions: number;
}

export const NO_LEVEL: Level = { peak: 0, fractions: 0 };

/**
 * The level once `samples` have followed `before`. Throws if a sample is not finite, or far too large for `scale`.
 * The message numbers the samples from `offset`.
 */
export function measure(samples: Samples, scale: SampleScale, before: Level, offset = 0): Level {
  if (samples.BYTES_PER_ELEMENT === 2 && scale === "unit") {
    throw new ArgumentError('16-bit samples have the sampleScale "int16", not "unit"');
  }
  const fullScale = scale === "unit" ? 1 : INT16_FULL_SCALE;
  let { peak, fractions } = before;
  for (let i = 0; i < samples.length; i++) {
    const size = Math.abs(samples[i]);
    if (!(size <= MOST_OVERSHOOT * fullScale)) {
      const hint = Number.isFinite(size)
        ? `, but sampleScale "${scale}" says that samples reach only ±${fullScale}`
        : "";
      throw new ArgumentError(`Sample ${offset + i} is ${samples[i]}${hint}`);
    }
    if (size > peak) peak = size;
    if (size !== Math.floor(size)) fractions++;
  }
  return { peak, fractions };
}

/** Throws if audio on the 16-bit scale is plainly on the unit scale, and has more than `allowed` fractions. */
export function checkNotFaint({ peak, fractions }: Level, scale: SampleScale, allowed = 0): void {
  if (scale === "unit" || peak > 1 || peak < FAINTEST_UNIT_PEAK || fractions <= allowed) return;
  throw new ArgumentError('The samples are fractions within ±1, which is silence for sampleScale "int16": use "unit"');
}

/** The 16-bit samples of bytes that follow `half` of one, if any, and the half that is then left. */
export function pcmSamples(half: readonly number[], slice: Uint8Array): { samples: Int16Array; half: number[] } {
  const bytes = new Uint8Array(half.length + slice.length);
  bytes.set(half);
  bytes.set(slice, half.length);
  const samples = new Int16Array(bytes.buffer, 0, Math.floor(bytes.length / 2));
  if (areFloats(new Float32Array(bytes.buffer, 0, Math.floor(bytes.length / 4)))) {
    throw new ArgumentError(
      "These bytes are 32-bit floats, not 16-bit PCM: convert them to whole numbers up to ±32767",
    );
  }
  return { samples, half: [...bytes.subarray(samples.byteLength)] };
}

/** Read as floats, PCM is wildly large or small. To pass, it would have to leap between two loud, lopsided levels. */
function areFloats(values: Float32Array): boolean {
  let [above, below] = [0, 0];
  for (const value of values) {
    if (value === 0) continue;
    if (!(Math.abs(value) <= 1 && Math.abs(value) > 1e-9)) return false;
    if (value > 0) above++;
    else below++;
  }
  return Math.min(above, below) >= TELLING_FLOATS;
}

/** Reads the slices in which one recording is pushed. A slice that is refused leaves no trace. */
export class SampleReader {
  readonly #format: AudioFormat;
  readonly #channels: number;
  #level = NO_LEVEL;
  /** The first half of a sample that a slice of bytes ended in. */
  #half: number[] = [];

  constructor(format: AudioFormat, channels: number) {
    this.#format = format;
    this.#channels = channels;
  }

  read(slice: Samples | Uint8Array): Samples {
    const { samples, half } = this.#decode(slice);
    const { sampleRate, sampleScale } = this.#format;
    const level = measure(samples, sampleScale, this.#level);
    checkNotFaint(level, sampleScale, FAINT_START_SECONDS * sampleRate * this.#channels);
    this.#level = level;
    this.#half = half;
    return samples;
  }

  /** Throws if the whole recording was on the wrong scale, however short it was. */
  checkWhole(): void {
    checkNotFaint(this.#level, this.#format.sampleScale);
  }

  #decode(slice: Samples | Uint8Array): { samples: Samples; half: number[] } {
    // By its tag, since an array from another realm, such as an iframe, fails `instanceof`.
    const kind = slice?.[Symbol.toStringTag];
    if (kind === "Uint8Array") {
      if (this.#level.peak === 0 && identify(slice as Uint8Array) === "wave") {
        throw new ArgumentError("These bytes are a wave file, not bare samples: read it with readWave");
      }
      return pcmSamples(this.#half, slice as Uint8Array);
    }
    if (kind !== "Int16Array" && kind !== "Float32Array") {
      throw new ArgumentError(
        `Samples must be an Int16Array, a Float32Array or bytes of 16-bit PCM, not ${describe(slice)}`,
      );
    }
    if (this.#half.length > 0 && slice.length > 0) {
      throw new ArgumentError("The last bytes ended in the middle of a sample, so bytes must come next");
    }
    return { samples: slice as Samples, half: this.#half };
  }
}
