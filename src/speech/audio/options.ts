/** The options of everything in this folder: Kaldi's flags in camel case, with Kaldi's defaults. */

import { checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError, LimitError } from "../../base/errors.js";
import { MAX_MEL_BINS, MAX_SAMPLE_RATE } from "./limits.js";

const WINDOW_TYPES = ["povey", "hamming", "hanning", "sine", "blackman", "rectangular"] as const;

/** The shape by which a frame is tapered before its Fourier transform. */
export type WindowType = (typeof WINDOW_TYPES)[number];

/** What MFCC and filterbank features share. */
export interface CommonFeatureOptions {
  /** The rate in Hz at which features are computed. Default 16000. */
  readonly sampleFrequency?: number;
  /** Resample audio of a higher rate, instead of refusing it. Default false. */
  readonly allowDownsample?: boolean;
  /** Resample audio of a lower rate, instead of refusing it. Default false. */
  readonly allowUpsample?: boolean;
  /** Which channel of a recording to use. The default, −1, takes the first. */
  readonly channel?: number;
  /** Audio shorter than this many seconds gives no frames. Default 0. */
  readonly minDuration?: number;
  /** The length of a frame in milliseconds. Default 25. */
  readonly frameLength?: number;
  /** The time from one frame to the next, in milliseconds. Default 10. */
  readonly frameShift?: number;
  /** Give only frames that fit in the audio (the default), or else one for each shift, with the ends mirrored. */
  readonly snipEdges?: boolean;
  /** The standard deviation of the noise added to each frame, on the 16-bit scale. Default 1. */
  readonly dither?: number;
  /** Subtract each frame's mean. Default true. */
  readonly removeDcOffset?: boolean;
  /** The multiple of the previous sample that is subtracted from each, from 0 to 1. Default 0.97. */
  readonly preemphasisCoefficient?: number;
  /** The shape of the window. Default `"povey"`. */
  readonly windowType?: WindowType;
  /** The constant term of the `"blackman"` window. Default 0.42. */
  readonly blackmanCoeff?: number;
  /** Pad frames with zeros to a power of two for the Fourier transform. Default true. */
  readonly roundToPowerOfTwo?: boolean;
  /** The number of triangular mel filters. Default 23. */
  readonly numMelBins?: number;
  /** Where the first mel bin starts, in Hz. Default 20. */
  readonly lowFreq?: number;
  /** Where the last mel bin ends, in Hz. The default, 0, and negative values count from the Nyquist frequency. */
  readonly highFreq?: number;
  /** The factor of vocal tract length normalisation. Default 1, which is none. */
  readonly vtlnWarp?: number;
  /** The lower knee of the warp, in Hz. Default 100. */
  readonly vtlnLow?: number;
  /** The upper knee of the warp, in Hz. Negative values count from the Nyquist frequency. Default −500. */
  readonly vtlnHigh?: number;
  /**
   * Give the log energy. For MFCC it replaces the zeroth cepstrum (default true). For a filterbank it is one
   * more column (default false).
   */
  readonly useEnergy?: boolean;
  /** A lower energy is raised to this before its logarithm is taken. Default 0. */
  readonly energyFloor?: number;
  /** Measure the energy before pre-emphasis and the window. Default true. */
  readonly rawEnergy?: boolean;
  /** Put the energy or the zeroth cepstrum last, as HTK does. Default false. */
  readonly htkCompat?: boolean;
  /** Subtract the whole recording's mean, which a stream cannot do. Default false. */
  readonly subtractMean?: boolean;
}

/** The flags of `compute-mfcc-feats`. */
export interface MfccOptions extends CommonFeatureOptions {
  /** The number of cepstra, with the zeroth. Default 13. */
  readonly numCeps?: number;
  /** Scales the higher cepstra up; 0 for none. Default 22. */
  readonly cepstralLifter?: number;
}

/** The flags of `compute-fbank-feats`. */
export interface FbankOptions extends CommonFeatureOptions {
  /** Give logarithms. Default true. */
  readonly useLogFbank?: boolean;
  /** Filter the power spectrum (the default), or else the magnitudes. */
  readonly usePower?: boolean;
}

/** The flags of `apply-cmvn`. */
export interface CmvnOptions {
  /** Also scale each column to variance 1. Default false. */
  readonly normVars?: boolean;
}

/** The flags of `apply-cmvn-sliding`. */
export interface SlidingCmvnOptions extends CmvnOptions {
  /** The length of the window in frames. Default 600. */
  readonly cmnWindow?: number;
  /** Centre the window on each frame, instead of ending it there. Default false. */
  readonly center?: boolean;
  /** Without `center`, the first frames wait until the window has this many. Default 100. */
  readonly minCmnWindow?: number;
}

/** The flags of `compute-vad`. A frame is loud if its first column is above the threshold. */
export interface VadOptions {
  /** The constant part of the threshold. Default 5. */
  readonly vadEnergyThreshold?: number;
  /** The threshold rises by this times the recording's mean log energy. A stream needs 0. Default 0.5. */
  readonly vadEnergyMeanScale?: number;
  /** How many frames on each side count towards the decision. Default 0. */
  readonly vadFramesContext?: number;
  /** The share of them that must be loud for the frame to be voiced. Default 0.6. */
  readonly vadProportionThreshold?: number;
}

export type OptionValue = number | boolean | string;

/** One option's default, and which values it takes. */
export interface OptionRule<Value extends OptionValue = OptionValue> {
  readonly fallback: Value;
  /** Completes "must be …". */
  readonly expected: string;
  readonly limit?: number;
  accepts(value: unknown): boolean;
}

export type OptionRules<Options> = { readonly [Name in keyof Options]-?: OptionRule<Options[Name] & OptionValue> };

export function flag(fallback: boolean): OptionRule<boolean> {
  return { fallback, expected: "true or false", accepts: (value) => typeof value === "boolean" };
}

export function real(fallback: number, expected = "a number", test = (_: number) => true): OptionRule<number> {
  return { fallback, expected, accepts: (value) => Number.isFinite(value) && test(value as number) };
}

const positive = (fallback: number) => real(fallback, "a positive number", (value) => value > 0);
export const nonNegative = (fallback: number) => real(fallback, "a number from 0 up", (value) => value >= 0);
export const whole = (fallback: number, least: number) =>
  real(fallback, `a whole number from ${least} up`, (value) => Number.isInteger(value) && value >= least);

const COMMON_RULES: OptionRules<Omit<CommonFeatureOptions, "useEnergy">> = {
  sampleFrequency: { ...whole(16000, 1), limit: MAX_SAMPLE_RATE },
  allowDownsample: flag(false),
  allowUpsample: flag(false),
  channel: whole(-1, -1),
  minDuration: nonNegative(0),
  frameLength: positive(25),
  frameShift: positive(10),
  snipEdges: flag(true),
  dither: nonNegative(1),
  removeDcOffset: flag(true),
  preemphasisCoefficient: real(0.97, "a number from 0 to 1", (value) => value >= 0 && value <= 1),
  windowType: {
    fallback: "povey",
    expected: `one of ${WINDOW_TYPES.join(", ")}`,
    accepts: (value) => WINDOW_TYPES.includes(value as WindowType),
  },
  blackmanCoeff: real(0.42),
  roundToPowerOfTwo: flag(true),
  numMelBins: { ...whole(23, 3), limit: MAX_MEL_BINS },
  lowFreq: nonNegative(20),
  highFreq: real(0),
  vtlnWarp: positive(1),
  vtlnLow: real(100),
  vtlnHigh: real(-500),
  energyFloor: real(0),
  rawEnergy: flag(true),
  htkCompat: flag(false),
  subtractMean: flag(false),
};

export const MFCC_RULES: OptionRules<MfccOptions> = {
  ...COMMON_RULES,
  useEnergy: flag(true),
  numCeps: whole(13, 1),
  cepstralLifter: real(22),
};

export const FBANK_RULES: OptionRules<FbankOptions> = {
  ...COMMON_RULES,
  useEnergy: flag(false),
  useLogFbank: flag(true),
  usePower: flag(true),
};

export const CMVN_RULES: OptionRules<CmvnOptions> = { normVars: flag(false) };

export const SLIDING_CMVN_RULES: OptionRules<SlidingCmvnOptions> = {
  ...CMVN_RULES,
  cmnWindow: whole(600, 1),
  center: flag(false),
  minCmnWindow: whole(100, 0),
};

export const VAD_RULES: OptionRules<VadOptions> = {
  vadEnergyThreshold: real(5),
  vadEnergyMeanScale: nonNegative(0.5),
  vadFramesContext: whole(0, 0),
  vadProportionThreshold: real(0.6, "a number between 0 and 1", (value) => value > 0 && value < 1),
};

/** Checks the options that were given to `what`, and fills in the rest. */
export function resolveOptions<Options extends object>(
  what: string,
  rules: OptionRules<Options>,
  options: Options,
): Required<Options> {
  const given = checkOptions(what, options, Object.keys(rules) as (keyof Options & string)[]);
  const entries = Object.entries<OptionRule>(rules).map(([name, rule]) => {
    const value = given[name as keyof Options] ?? rule.fallback;
    if (!rule.accepts(value)) throw new ArgumentError(`${name} must be ${rule.expected}, not ${describe(value)}`);
    if (rule.limit && Number(value) > rule.limit) {
      throw new LimitError(`${name} is ${value}, past the limit of ${rule.limit}`);
    }
    return [name, value];
  });
  return Object.fromEntries(entries);
}
