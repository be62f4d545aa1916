/** From sound to the features that Kaldi's networks expect: wave files, resampling, MFCC, filterbanks, CMVN and VAD. */

export type { CmvnStats } from "../audio/cmvn.js";
export { parseFbankConfig, parseMfccConfig, parseVadConfig } from "../audio/config.js";
export { createFbank, createMfcc, type ExtractionOptions, type FeatureExtractor } from "../audio/extractor.js";
export type {
  CmvnOptions,
  CommonFeatureOptions,
  FbankOptions,
  MfccOptions,
  SlidingCmvnOptions,
  VadOptions,
  WindowType,
} from "../audio/options.js";
export type { AudioFormat, Recording, SampleScale, Samples } from "../audio/samples.js";
export {
  applyCmvn,
  applySlidingCmvn,
  computeCmvnStats,
  computeVad,
  createResampleStream,
  createSlidingCmvnStream,
  createVadStream,
  resample,
  selectVoicedFrames,
} from "../audio/steps.js";
export type { AudioStream } from "../audio/stream.js";
export { readWave, type Wave, waveCodec, writeWave } from "../audio/wave.js";
