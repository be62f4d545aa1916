/** The layers of neural networks as functions of tensors, with PyTorch's layouts and results. */

export * from "../nn/activations.js";
export * from "../nn/attention.js";
export type { Extent } from "../nn/checks.js";
export * from "../nn/convolution.js";
export * from "../nn/cross-entropy.js";
export * from "../nn/interpolate.js";
export * from "../nn/layers.js";
export * from "../nn/normalization.js";
export * from "../nn/pooling.js";
