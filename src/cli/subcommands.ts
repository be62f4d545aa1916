import type { Subcommand } from "./subcommand.js";

/** In the order of --help: a name, a summary, and the module, which is loaded only if it is to run. */
export const SUBCOMMANDS: readonly (readonly [string, string, () => Promise<{ subcommand: Subcommand }>])[] = [
  ["transcribe", "turn speech into text or subtitles", () => import("./subcommands/transcribe.js")],
  ["align", "time the words of a known text, for subtitles", () => import("./subcommands/align.js")],
  ["compute", "run a network on features, as nnet3-compute", () => import("./subcommands/compute.js")],
  ["xvector", "extract x-vectors, as nnet3-xvector-compute", () => import("./subcommands/xvector.js")],
  ["mfcc", "compute MFCC features from audio, as compute-mfcc-feats", () => import("./subcommands/mfcc.js")],
  ["fbank", "compute filterbank features from audio, as compute-fbank-feats", () => import("./subcommands/fbank.js")],
  ["ivectors", "extract online i-vectors, as ivector-extract-online2", () => import("./subcommands/ivectors.js")],
  ["copy", "copy matrices or vectors between Kaldi's formats, npy and npz", () => import("./subcommands/copy.js")],
  ["info", "describe a model, as nnet3-info and nnet3-am-info", () => import("./subcommands/info.js")],
  ["init", "make a model from a config, as nnet3-init", () => import("./subcommands/init.js")],
  ["quantize", "save a model as int8, in a quarter of the size", () => import("./subcommands/quantize.js")],
  ["plan", "show the computation that a model compiles to", () => import("./subcommands/plan.js")],
  ["lm train", "train an LSTM language model on a text", () => import("./subcommands/lm-train.js")],
  ["lm eval", "measure a language model's perplexity on a text", () => import("./subcommands/lm-eval.js")],
  ["lm sample", "write text with a language model", () => import("./subcommands/lm-sample.js")],
];

/** The summary of each group of subcommands, such as the `lm` of `lm train`. */
export const GROUPS: ReadonlyMap<string, string> = new Map([["lm", "train, evaluate and sample language models"]]);
