/** Training: a builder for networks, a trainer, an optimiser for plain tensors, checkpoints, and LSTM language models. */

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
} from "../nnet/train/builder.js";
export { type Checkpoint, readCheckpoint, writeCheckpoint } from "../nnet/train/checkpoint.js";
export { Evaluator } from "../nnet/train/evaluator.js";
export { type EvaluateOptions, type Evaluation, LanguageModel, type SampleOptions } from "../nnet/train/lm/model.js";
export { languageModelNetwork } from "../nnet/train/lm/network.js";
export type { LanguageModelNetworkOptions, LanguageModelSettings } from "../nnet/train/lm/settings.js";
export {
  type LanguageModelProgress,
  type LanguageModelTrainingOptions,
  trainLanguageModel,
} from "../nnet/train/lm/train.js";
export type { TextUnit } from "../nnet/train/lm/vocabulary.js";
export {
  Optimizer,
  type TensorOptimizerOptions,
  type TensorTree,
  type UpdateOptions,
} from "../nnet/train/optimizer.js";
export {
  type CosineDecayOptions,
  cosineDecay,
  type Schedule,
  type StepDecayOptions,
  stepDecay,
} from "../nnet/train/schedule.js";
export type { Batch, TensorBatch } from "../nnet/train/task/batch.js";
export type { LossName } from "../nnet/train/task/loss.js";
export type { TaskOptions } from "../nnet/train/task/task.js";
export { type RunOptions, type StepResult, Trainer, type TrainerOptions } from "../nnet/train/trainer.js";
export { DivergenceError } from "../nnet/train/update/divergence.js";
export type { AdamOptions, OptimizerOptions, SgdOptions } from "../nnet/train/update/rule.js";
