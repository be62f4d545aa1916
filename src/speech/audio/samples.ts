import { indexOfNonFinite } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError, LimitError } from "../../base/errors.js";
import { MAX_SAMPLE_RATE } from "./limits.js";

/** What full volume is: ±1 for `"unit"`, as in the Web Audio API, and ±32768 for `"int16"`, as in Kaldi. */
export type SampleScale = "unit" | "int16";

/** One channel of sound, or a piece of one. */
export type Samples = Float32Array | Int16Array;

/** The rate and the scale of samples. */
export interface AudioFormat {
  /** Samples a second: a whole number. */
  readonly sampleRate: number;
  /** It has no default, because the wrong one gives features that look plausible and are useless. */
  readonly sampleScale: SampleScale;
}

/** A whole recording, with channels of equal length. */
export interface Recording<Channel extends Samples = Samples> extends AudioFormat {
  /** The samples of each channel. There is at least one. */
  readonly channels: readonly Channel[];
}

export const INT16_FULL_SCALE = 32768;

export function checkSampleRate(rate: number | undefined, name: string): number {
  if (rate === undefined || !Number.isInteger(rate) || rate < 1) {
    throw new ArgumentError(`${name} must be a positive whole number of Hz, not ${describe(rate)}`);
  }
  if (rate > MAX_SAMPLE_RATE) throw new LimitError(`${name} is ${rate} Hz, past the limit of ${MAX_SAMPLE_RATE}`);
  return rate;
}

export function checkFormat(format: AudioFormat): void {
  if (format?.sampleScale !== "unit" && format?.sampleScale !== "int16") {
    throw new ArgumentError('Audio needs a sampleScale: "unit" if its samples reach ±1, or "int16" if ±32768');
  }
  checkSampleRate(format.sampleRate, "sampleRate");
}

export function checkRecording(recording: Recording): void {
  if (!Array.isArray(recording?.channels) || recording.channels.length === 0) {
    throw new ArgumentError("A recording is { channels: [samples], sampleRate, sampleScale }, as readWave returns");
  }
  checkFormat(recording);
  for (const channel of recording.channels) {
    checkSamples(channel);
    if (channel.length !== recording.channels[0].length) {
      throw new ArgumentError(`Channels differ in length: ${recording.channels[0].length} and ${channel.length}`);
    }
  }
}

function checkSamples(samples: Samples): void {
  // By its tag, since an array from another realm, such as an iframe, fails `instanceof`.
  const kind = samples?.[Symbol.toStringTag];
  if (kind !== "Float32Array" && kind !== "Int16Array") {
    throw new ArgumentError(`Samples must be a Float32Array or an Int16Array, not ${describe(samples)}`);
  }
}

/** Returns `samples`, if all are finite. One NaN would spoil every running mean after it. */
export function checkValues(samples: Samples): Samples {
  checkSamples(samples);
  if (isInt16(samples)) return samples;
  const at = indexOfNonFinite(samples);
  if (at >= 0) throw new ArgumentError(`Sample ${at} is ${samples[at]}`);
  return samples;
}

/** The samples on Kaldi's scale, which may be `samples` itself. */
export function toInt16Scale(samples: Samples, scale: SampleScale): Samples {
  checkValues(samples);
  if (scale === "int16") return samples;
  if (isInt16(samples)) throw new ArgumentError('An Int16Array has the sampleScale "int16", not "unit"');
  const scaled = new Float32Array(samples.length);
  for (let i = 0; i < samples.length; i++) scaled[i] = samples[i] * INT16_FULL_SCALE;
  return scaled;
}

function isInt16(samples: Samples): boolean {
  return samples.BYTES_PER_ELEMENT === 2;
}

/** `head` then `tail`, which is not copied if `head` is empty. */
export function joined<Tail extends Samples>(head: Float32Array, tail: Tail): Float32Array | Tail {
  if (head.length === 0) return tail;
  const both = new Float32Array(head.length + tail.length);
  both.set(head);
  both.set(tail, head.length);
  return both;
}
