/** Training: a builder for networks, a trainer, checkpoints, and LSTM language models. */

export type { Batch } from "../train/batch.js";
export {
  type BuildOptions,
  type DropoutOptions,
  type Layer,
  type LayerOptions,
  NetworkBuilder,
  type OutputLayerOptions,
  type SizedLayerOptions,
  type TdnnfOptions,
  type TdnnOptions,
} from "../train/builder.js";
export { type Checkpoint, readCheckpoint, writeCheckpoint } from "../train/checkpoint.js";
export { DivergenceError } from "../train/divergence.js";
export { Evaluator } from "../train/evaluator.js";
export { type EvaluateOptions, type Evaluation, LanguageModel, type SampleOptions } from "../train/lm/model.js";
export { languageModelNetwork } from "../train/lm/network.js";
export type { LanguageModelNetworkOptions, LanguageModelSettings } from "../train/lm/settings.js";
export {
  type LanguageModelProgress,
  type LanguageModelTrainingOptions,
  trainLanguageModel,
} from "../train/lm/train.js";
export type { TextUnit } from "../train/lm/vocabulary.js";
export type { LossName } from "../train/loss.js";
export type { AdamOptions, OptimizerOptions, SgdOptions } from "../train/optimizer.js";
export {
  type CosineDecayOptions,
  cosineDecay,
  type Schedule,
  type StepDecayOptions,
  stepDecay,
} from "../train/schedule.js";
export type { TaskOptions } from "../train/task.js";
export { type RunOptions, type StepResult, Trainer, type TrainerOptions } from "../train/trainer.js";
