/** Stages work on matrices in host memory, and users on tensors. */

import { describe } from "../base/describe.js";
import { ArgumentError } from "../base/errors.js";
import type { HostMatrix } from "../base/host-matrix.js";
import { checkMatrix } from "../tensor/checks.js";
import type { Engine } from "../tensor/engine.js";
import { HANDLE } from "../tensor/handle.js";
import { Tensor } from "../tensor/tensor.js";
import { upload } from "../tensor/transfer.js";
import type { Stage } from "./stream.js";

export function framesOf(features: Tensor): HostMatrix {
  if (!(features instanceof Tensor)) throw new ArgumentError(`Features must be a tensor, not ${describe(features)}`);
  checkMatrix("A tensor of features", features.shape);
  const [rows, cols] = features.shape;
  return { rows, cols, data: features.toTypedArray({ dtype: "float32" }) };
}

export function intoTensors<In>(engine: Engine, stage: Stage<In, HostMatrix>): Stage<In, Tensor> {
  return (piece, last) => engine.tensor(stage(piece, last));
}

/** A new tensor in the engine of `sibling`. */
export function tensorBeside(sibling: Tensor, { rows, cols, data }: HostMatrix): Tensor {
  const { device } = sibling[HANDLE];
  return new Tensor(device.own(upload(device, { shape: [rows, cols], data })));
}
