export type { BackendInfo, BackendName, MemoryUsage } from "../backend/backend.js";
export type { DType, TypedArray } from "../base/dtype.js";
export type { Shape } from "../base/layout.js";
export { Engine } from "./engine.js";
export type { NestedNumbers, TensorData } from "./host-data.js";
export type * from "./options.js";
export { Tensor } from "./tensor.js";
