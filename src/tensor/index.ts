export type { DType, FloatArray, FloatType, TypedArray, TypedArrayOf } from "../base/dtype.js";
export type { HostMatrix } from "../base/host-matrix.js";
export type { Shape } from "../base/layout.js";
export type { Precision } from "../ops/precision.js";
export { Engine } from "./engine.js";
export type { GradientFunction } from "./grad/value-and-grad.js";
export type {
  NestedData,
  NestedNumbers,
  NestedOfRank,
  NumberArray,
  TensorData,
  TensorJson,
} from "./methods/host-data.js";
export type { Indexes, IndexPairs, NestedIndexes } from "./methods/indexes.js";
export type * from "./methods/options.js";
export { PackedWeights } from "./packed-weights.js";
export { type ReplicateOptions, replicate } from "./replicate.js";
export {
  type BincountOptions,
  type NormOptions,
  type Operand,
  type OutOptions,
  type ReduceOptions,
  type ScaledOptions,
  Tensor,
  type VarianceOptions,
} from "./tensor.js";
export type { CompiledFunction, CompileOptions } from "./trace/compile.js";
export { TriangleMatrix, type TriangleProductOptions } from "./triangle-matrix.js";
