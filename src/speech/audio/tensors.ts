/** Converts between the tensors that users pass and the matrices in host memory that stages work on. */

import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { Engine } from "../../tensor/engine.js";
import { own, REF } from "../../tensor/memory/storage-ref.js";
import { checkMatrix } from "../../tensor/methods/checks.js";
import { upload } from "../../tensor/methods/transfer.js";
import { Tensor } from "../../tensor/tensor.js";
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
  const { device } = sibling[REF];
  return new Tensor(own(device, upload(device, { shape: [rows, cols], data })));
}
