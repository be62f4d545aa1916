/** Kaldi's nnet3 machine: models for inference, and the compiler under them for those who want it. */

export type { CommandAccess } from "../compiler/access-lists.js";
export { ComputationAnalysis } from "../compiler/analysis.js";
export { checkComputation } from "../compiler/check.js";
export { compileRequest } from "../compiler/compile.js";
export { Compiler, type CompilerOptions } from "../compiler/compiler.js";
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
} from "../compiler/computation.js";
export { columnRange, rowRange, wholeMatrix } from "../compiler/computation.js";
export { type NetworkContext, networkContext } from "../compiler/context.js";
export { expandComputation } from "../compiler/expand.js";
export { type FrameRequestOptions, frameRequest } from "../compiler/frame-request.js";
export { type OptimizeOptions, optimizeComputation, passNames } from "../compiler/optimize.js";
export { formatCommand, formatComputation, formatMatrix } from "../compiler/print.js";
export type { ComputationRequest, NodeRows } from "../compiler/request.js";
export type { Variables } from "../compiler/variables.js";
export type { Component, ComponentRows, Mode, Parameter, RowLinks } from "../nnet/components/component.js";
export { type ConfigOptions, parseConfig } from "../nnet/config.js";
export { type FrameRange, frameIndexes, type RowIndexes } from "../nnet/indexes.js";
export {
  type AcousticModel,
  type ModelFile,
  type ReadModelOptions,
  readModelFile,
  type WriteModelOptions,
  writeModelFile,
} from "../nnet/model-file.js";
export type {
  ComponentNode,
  Descriptor,
  DimRangeNode,
  InputNode,
  Network,
  NetworkNode,
  OutputNode,
} from "../nnet/network.js";
export { countParameters, describeNodes, type NodeDescription } from "../nnet/summary.js";
export type { HmmState, TopologyEntry, TransitionModel, TransitionState } from "../nnet/transition-model.js";
export { Computer, type ComputerOptions } from "../runtime/computer.js";
export { type ComputationMemory, type MatrixPlacement, measureMemory } from "../runtime/measure.js";
export { loadModel, Model } from "../runtime/model.js";
export type { ComputeOptions, StreamOptions, XvectorOptions } from "../runtime/options.js";
export { Stream } from "../runtime/stream.js";
