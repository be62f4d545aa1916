/** Checks the features and i-vectors that a caller gives against the network's inputs. */

import { checkInteger } from "../../base/checks.js";
import { ArgumentError, NetworkError, ShapeError } from "../../base/errors.js";
import { formatShape, unsqueeze } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import type { Engine } from "../../tensor/engine.js";
import { viewOf } from "../../tensor/internal.js";
import type { Tensor } from "../../tensor/tensor.js";
import { FEATURES, IVECTOR, type Network } from "../model/network.js";
import type { IvectorOptions } from "./options.js";

/** The i-vector for frame t is row ⌊t / period⌋. A single one has an infinite period. */
export interface Ivectors {
  readonly rows: View;
  readonly period: number;
}

export function inputDim(network: Network, name: string): number | undefined {
  const node = network.nodes.get(name);
  return node?.kind === "input" ? node.dim : undefined;
}

export function checkFeatures(engine: Engine, network: Network, features: Tensor): View {
  const dim = inputDim(network, FEATURES);
  if (dim === undefined) throw new NetworkError(`The network has no input node named "${FEATURES}"`);
  const view = float32View(engine, features, "The features");
  const isEmpty = view.shape.length === 2 && view.shape[0] === 0;
  if (isEmpty) return { ...view, shape: [0, dim] };
  if (view.shape.length === 2 && view.shape[1] === dim) return view;
  throw new ShapeError(`The model takes features of shape [frames, ${dim}], not ${formatShape(view.shape)}`);
}

/** Undefined if none are given. A stream may get one later, so `requireIvectors` is a separate check. */
export function checkIvectors(engine: Engine, network: Network, options: IvectorOptions): Ivectors | undefined {
  const { ivector, onlineIvectors, onlineIvectorPeriod } = options;
  const given = ivector ?? onlineIvectors;
  if (given === undefined) return undefined;
  if (ivector && onlineIvectors) throw new ArgumentError("Give either `ivector` or `onlineIvectors`, not both");
  const dim = inputDim(network, IVECTOR);
  if (dim === undefined) throw new ArgumentError("An i-vector was given, but the model takes none");

  const view = float32View(engine, given, "The i-vector");
  const rows = ivector && view.shape.length === 1 ? unsqueeze(view, 0) : view;
  if (rows.shape.length !== 2 || rows.shape[1] !== dim || (ivector ? rows.shape[0] !== 1 : rows.shape[0] === 0)) {
    const wanted = ivector ? `an i-vector of shape [${dim}]` : `online i-vectors of shape [count, ${dim}]`;
    throw new ShapeError(`The model takes ${wanted}, not ${formatShape(view.shape)}`);
  }
  return { rows, period: ivector ? Infinity : checkInteger("onlineIvectorPeriod", onlineIvectorPeriod, 1) };
}

export function requireIvectors(network: Network, ivectors: Ivectors | undefined): void {
  const dim = inputDim(network, IVECTOR);
  if (dim !== undefined && !ivectors)
    throw new ArgumentError(`The model needs an i-vector of ${dim} values, and none was given`);
}

function float32View(engine: Engine, tensor: Tensor, what: string): View {
  const view = viewOf(tensor, engine, what);
  if (view.dtype !== "float32") throw new ArgumentError(`${what} must be float32, not ${view.dtype}`);
  return view;
}
