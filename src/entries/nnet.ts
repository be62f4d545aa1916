/** Kaldi's nnet3 machine: models for inference, and the compiler under them for those who want it. */

export { type FrameRange, frameIndexes, type RowIndexes } from "../nnet/base/indexes.js";
export { compileRequest } from "../nnet/compiler/compile.js";
export { Compiler, type CompilerOptions } from "../nnet/compiler/compiler.js";
export type { CommandAccess } from "../nnet/compiler/computation/access-lists.js";
export { ComputationAnalysis } from "../nnet/compiler/computation/analysis.js";
export { checkComputation } from "../nnet/compiler/computation/check.js";
export type {
  AcceptInputCommand,
  BackpropCommand,
  BlockCommand,
  Command,
  CompressCommand,
  Computation,
  GatherCommand,
  JumpCommand,
  LifetimeCommand,
  MatrixInfo,
  MatrixLabel,
  NoOperationCommand,
  PropagateCommand,
  ProvideOutputCommand,
  RowLocations,
  RowRanges,
  RowRangesCommand,
  RowsCommand,
  ScatterCommand,
  SetConstantCommand,
  Submatrix,
  SwapCommand,
} from "../nnet/compiler/computation/computation.js";
export { columnRange, rowRange, wholeMatrix } from "../nnet/compiler/computation/computation.js";
export { formatCommand, formatComputation, formatMatrix } from "../nnet/compiler/computation/print.js";
export type { Variables } from "../nnet/compiler/computation/variables.js";
export { expandComputation } from "../nnet/compiler/expand/expand.js";
export { type OptimizeOptions, optimizeComputation, passNames } from "../nnet/compiler/passes/optimize.js";
export { type NetworkContext, networkContext } from "../nnet/compiler/rows/context.js";
export { type FrameRequestOptions, frameRequest } from "../nnet/compiler/rows/frame-request.js";
export type { ComputationRequest, NodeRows } from "../nnet/compiler/rows/request.js";
export type { Component, ComponentRows, Mode, Parameter, RowLinks } from "../nnet/components/core/component.js";
export { type ConfigOptions, parseConfig } from "../nnet/model/config.js";
export {
  type AcousticModel,
  type ModelFile,
  type ReadModelOptions,
  readModelFile,
  type WriteModelOptions,
  writeModelFile,
} from "../nnet/model/model-file.js";
export type {
  ComponentNode,
  Descriptor,
  DimRangeNode,
  InputNode,
  Network,
  NetworkNode,
  OutputNode,
} from "../nnet/model/network.js";
export { countParameters, describeNodes, type NodeDescription } from "../nnet/model/summary.js";
export type { HmmState, TopologyEntry, TransitionModel, TransitionState } from "../nnet/model/transition-model.js";
export { Computer, type ComputerOptions } from "../nnet/runtime/computer.js";
export { type ComputationMemory, type MatrixPlacement, measureMemory } from "../nnet/runtime/measure.js";
export { loadModel, Model } from "../nnet/runtime/model.js";
export type { ComputeOptions, ModelOptions, StreamOptions, XvectorOptions } from "../nnet/runtime/options.js";
export { Stream } from "../nnet/runtime/stream.js";
