/** The library's feature options as flags, with the same defaults and checks. */

import { parseValue } from "../../speech/audio/config.js";
import type { CommonFeatureOptions, OptionRule, OptionRules } from "../../speech/audio/options.js";
import type { Flag } from "../flags.js";

export type FlagHelp<Options> = { readonly [Name in keyof Options]-?: string };

export const COMMON_HELP: FlagHelp<Omit<CommonFeatureOptions, "useEnergy">> = {
  sampleFrequency: "the rate in Hz at which features are computed",
  allowDownsample: "resample audio of a higher rate, instead of skipping it",
  allowUpsample: "resample audio of a lower rate, instead of skipping it",
  channel: "which channel to use, from 0; -1 expects only one",
  minDuration: "skip recordings of fewer seconds",
  frameLength: "in milliseconds",
  frameShift: "in milliseconds",
  snipEdges: "give only frames that fit in the audio; otherwise mirror its ends",
  dither: "standard deviation of the added noise, which is the same on every run",
  removeDcOffset: "subtract each frame's mean",
  preemphasisCoefficient: "from 0 to 1",
  windowType: "povey, hamming, hanning, sine, blackman or rectangular",
  blackmanCoeff: "the constant term of the blackman window",
  roundToPowerOfTwo: "pad frames to a power of two for the Fourier transform",
  numMelBins: "the number of triangular filters",
  lowFreq: "where the first mel bin starts, in Hz",
  highFreq: "where the last mel bin ends, in Hz; from 0 down, relative to the Nyquist frequency",
  vtlnWarp: "the factor of vocal tract length normalisation",
  vtlnLow: "the lower knee of the warp, in Hz",
  vtlnHigh: "the upper knee of the warp, in Hz; if negative, relative to the Nyquist frequency",
  energyFloor: "the least energy",
  rawEnergy: "measure the energy before pre-emphasis and the window",
  htkCompat: "put the energy or the zeroth cepstrum last",
  subtractMean: "subtract each recording's mean",
};

export function optionFlags<Options>(
  rules: OptionRules<Options>,
  help: FlagHelp<Options>,
): Record<string, Flag<unknown>> {
  const entries = Object.entries<OptionRule>(rules).map(([name, rule]): [string, Flag<unknown>] => {
    const { fallback, expected } = rule;
    const placeholder = typeof fallback === "boolean" ? "bool" : typeof fallback === "number" ? "x" : "name";
    const parse = (text: string) => parseValue(rule, text);
    return [name, { help: help[name as keyof Options], fallback, placeholder, expected, parse }];
  });
  return Object.fromEntries(entries);
}

/** The values of those flags that `optionFlags` made. */
export function optionsIn<Options>(rules: OptionRules<Options>, flags: object): Options {
  return Object.fromEntries(Object.entries(flags).filter(([name]) => Object.hasOwn(rules, name))) as Options;
}
