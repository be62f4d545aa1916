/** From sound to the features that Kaldi's networks expect: wave files, resampling, MFCC, filterbanks, CMVN and VAD. */

export type { CmvnStats } from "../speech/audio/cmvn.js";
export { parseFbankConfig, parseMfccConfig, parseVadConfig } from "../speech/audio/config.js";
export { createFbank, createMfcc, type ExtractionOptions, type FeatureExtractor } from "../speech/audio/extractor.js";
export { type OnlineCmvn, type OnlineCmvnOptions, parseOnlineCmvnConfig } from "../speech/audio/online-cmvn.js";
export type {
  CmvnOptions,
  CommonFeatureOptions,
  FbankOptions,
  MfccOptions,
  SlidingCmvnOptions,
  VadOptions,
  WindowType,
} from "../speech/audio/options.js";
export type { AudioFormat, Recording, SampleScale, Samples } from "../speech/audio/samples.js";
export {
  applyCmvn,
  applyOnlineCmvn,
  applySlidingCmvn,
  computeCmvnStats,
  computeVad,
  createOnlineCmvnStream,
  createResampleStream,
  createSlidingCmvnStream,
  createVadStream,
  resample,
  selectVoicedFrames,
} from "../speech/audio/standalone.js";
export type { AudioStream } from "../speech/audio/stream.js";
export { readWave, type Wave, waveCodec, writeWave } from "../speech/audio/wave/wave.js";
