import { ArgumentError, LimitError } from "../../base/errors.js";
import type { FrameGrid } from "./framing.js";
import { MAX_FRAME_SAMPLES, MAX_UNROUNDED_FRAME_SAMPLES } from "./limits.js";
import type { CommonFeatureOptions, WindowType } from "./options.js";

type Options = Required<CommonFeatureOptions>;

/** The angle goes once round the circle from a frame's first sample to its last. */
const WINDOWS: Record<WindowType, (angle: number, blackmanCoeff: number) => number> = {
  povey: (angle) => ((1 - Math.cos(angle)) / 2) ** 0.85,
  hamming: (angle) => 0.54 - 0.46 * Math.cos(angle),
  hanning: (angle) => (1 - Math.cos(angle)) / 2,
  sine: (angle) => Math.sin(angle / 2),
  blackman: (angle, coeff) => coeff - Math.cos(angle) / 2 + (0.5 - coeff) * Math.cos(2 * angle),
  rectangular: () => 1,
};

export function windowWeights({ windowType, blackmanCoeff }: Options, length: number): Float32Array {
  return Float32Array.from({ length }, (_, i) => WINDOWS[windowType]((2 * Math.PI * i) / (length - 1), blackmanCoeff));
}

/** Where each frame starts and ends in the signal. */
export function featureGrid(options: Options): FrameGrid {
  const length = samplesIn(options, "frameLength", 2);
  const shift = samplesIn(options, "frameShift", 1);
  if (options.snipEdges) {
    const count = (samples: number) => Math.max(0, Math.floor((samples - length) / shift) + 1);
    return { start: 0, shift, length, edges: "mirror", count };
  }
  const count = (samples: number) => Math.floor((samples + (shift >> 1)) / shift);
  return { start: (shift >> 1) - (length >> 1), shift, length, edges: "mirror", count };
}

function samplesIn(options: Options, name: "frameLength" | "frameShift", least: number): number {
  // Rounds exactly as Kaldi does, or the truncation could differ by one sample.
  const samples = Math.trunc(Math.fround(options.sampleFrequency) * 0.001 * Math.fround(options[name]));
  const stated = `A ${name} of ${options[name]} ms is ${samples} samples at ${options.sampleFrequency} Hz`;
  if (samples < least) throw new ArgumentError(`${stated}, and must be at least ${least}`);
  if (samples > MAX_FRAME_SAMPLES) throw new LimitError(`${stated}, past the limit of ${MAX_FRAME_SAMPLES}`);
  return samples;
}

/** The length of a frame once it is padded with zeros for its Fourier transform. */
export function transformSize({ roundToPowerOfTwo }: Options, length: number): number {
  if (roundToPowerOfTwo || Number.isInteger(Math.log2(length))) return 2 ** (32 - Math.clz32(length - 1));
  const stated = `Without roundToPowerOfTwo, a frame of ${length} samples`;
  if (length % 2 !== 0) throw new ArgumentError(`${stated} cannot be transformed: its length must be even`);
  if (length > MAX_UNROUNDED_FRAME_SAMPLES) {
    throw new LimitError(`${stated} is past the limit of ${MAX_UNROUNDED_FRAME_SAMPLES}`);
  }
  return length;
}
