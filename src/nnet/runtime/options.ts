/** The options of a model's methods. Their names are Kaldi's flags in camel case, with the same defaults. */

import type { Precision } from "../../ops/precision.js";
import type { Tensor } from "../../tensor/tensor.js";

/** The options of making a model. */
export interface ModelOptions {
  /**
   * "int8" rounds the weights of the large layers, which is faster, takes a quarter of the memory, and changes the
   * output a little. By default "float32", unless the file was saved as int8. WebGPU has only "float32".
   */
  readonly precision?: Precision;
}

/** Which node to compute. */
export interface OutputOptions {
  /** The node to compute: an output, or any inner node. "output" by default. */
  readonly output?: string;
}

/** What is done to the network's output, in this order. */
export interface ScoreOptions {
  /** Subtracts the logarithms of a `.mdl` file's priors, if it has any. */
  readonly usePriors?: boolean;
  /** Multiplies by this. 1 by default. */
  readonly acousticScale?: number;
  /** Takes the exponential. */
  readonly applyExp?: boolean;
}

/** A network with an "ivector" input needs one of the two kinds. */
export interface IvectorOptions {
  /** One vector for the whole utterance. */
  readonly ivector?: Tensor;
  /** A matrix with a row for every `onlineIvectorPeriod` frames. */
  readonly onlineIvectors?: Tensor;
  /** In input frames. It has no default. */
  readonly onlineIvectorPeriod?: number;
}

/** What `compute` and `stream` share. */
export interface FrameOptions extends OutputOptions, ScoreOptions, IvectorOptions {
  /** The output has a row for every so many input frames. 1 by default; chain models want 3. */
  readonly frameSubsamplingFactor?: number;
}

/** The flags of `nnet3-compute`. */
export interface ComputeOptions extends FrameOptions {
  /**
   * The utterance is computed in chunks of this many frames: 50 by default, rounded up to suit the network.
   * It is part of the result for recurrent networks, online i-vectors and optional context, and ignored otherwise.
   */
  readonly framesPerChunk?: number;
  /** Earlier frames given to each chunk, beyond the network's own context. 0 by default. */
  readonly extraLeftContext?: number;
  /** Later frames, likewise. */
  readonly extraRightContext?: number;
  /** Replaces `extraLeftContext` in the first chunk, unless it is −1, the default. */
  readonly extraLeftContextInitial?: number;
  /** Replaces `extraRightContext` in the last chunk, unless it is −1, the default. */
  readonly extraRightContextFinal?: number;
}

/** The flags of Kaldi's looped decoding. */
export interface StreamOptions extends FrameOptions {
  /** The stream advances, and takes an i-vector, every so many frames: 24 by default, rounded up to suit the network. */
  readonly framesPerChunk?: number;
  /** How often the first frame is repeated beyond the network's left context. 0 by default. */
  readonly extraLeftContextInitial?: number;
}

/** The flags of `nnet3-xvector-compute`. */
export interface XvectorOptions extends OutputOptions {
  /**
   * The result is the mean, by length, over chunks of this many frames. −1, the default, is the whole utterance.
   * Chunks that the network's pooling cannot cover are cut to its right context, which is 10,000 in the recipes.
   */
  readonly chunkSize?: number;
  /** A chunk shorter than this, 100 by default, is padded on both sides. */
  readonly minChunkSize?: number;
  /** If false, short chunks are left out instead. */
  readonly padInput?: boolean;
}

const FRAME_OPTIONS = [
  "output",
  "usePriors",
  "acousticScale",
  "applyExp",
  "ivector",
  "onlineIvectors",
  "onlineIvectorPeriod",
  "frameSubsamplingFactor",
] as const;

export const STREAM_OPTIONS = [...FRAME_OPTIONS, "framesPerChunk", "extraLeftContextInitial"] as const;
export const COMPUTE_OPTIONS = [
  ...STREAM_OPTIONS,
  "extraLeftContext",
  "extraRightContext",
  "extraRightContextFinal",
] as const;
export const XVECTOR_OPTIONS = ["output", "chunkSize", "minChunkSize", "padInput"] as const;
