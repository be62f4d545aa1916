import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import { identify } from "../../io/bytes/identify.js";
import { KaldiReader } from "../../io/kaldi/reader.js";
import { readWaveHeader } from "../../speech/audio/wave/wave-header.js";
import { pcmSamples } from "../../speech/recognizer/input.js";

/** Reads 16-bit mono PCM that may be cut anywhere. Programs for Vosk often pass a wave file's header too. */
export class PcmReader {
  readonly #sampleRate: number;
  #half: number[] = [];

  constructor(sampleRate: number) {
    this.#sampleRate = sampleRate;
  }

  /** Returns a copy. */
  read(data: Uint8Array): Float32Array {
    if (data?.[Symbol.toStringTag] !== "Uint8Array") {
      throw new ArgumentError(`The audio must be a Buffer of 16-bit PCM, not ${describe(data)}`);
    }
    const { samples, half } =
      identify(data) === "wave" ? pcmSamples([], this.#pastHeader(data)) : pcmSamples(this.#half, data);
    this.#half = half;
    return new Float32Array(samples);
  }

  #pastHeader(bytes: Uint8Array): Uint8Array {
    const reader = new KaldiReader(bytes);
    const { coding, bytesPerSample, littleEndian, channelCount, sampleRate } = readWaveHeader(reader).format;
    const isPcm = coding === "integer" && bytesPerSample === 2 && littleEndian;
    if (isPcm && channelCount === 1 && sampleRate === this.#sampleRate) return bytes.subarray(reader.position);
    throw new ArgumentError(
      `The recogniser takes one channel of 16-bit PCM at ${this.#sampleRate} Hz, ` +
        `but this wave file has ${channelCount} of ${8 * bytesPerSample}-bit ${coding} samples at ${sampleRate} Hz`,
    );
  }
}
