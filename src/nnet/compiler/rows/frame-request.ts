/** The usual request: a stretch of frames of several sequences, for a network with Kaldi's "input" and "ivector". */

import { checkFlag, checkInteger, checkOptions, checkString } from "../../../base/checks.js";
import { frameIndexes } from "../../base/indexes.js";
import { FEATURES, IVECTOR, type Network, OUTPUT } from "../../model/network.js";
import { hasIvector, networkContext } from "./context.js";
import type { ComputationRequest, NodeRows } from "./request.js";

/** What `frameRequest` asks for. */
export interface FrameRequestOptions {
  /** The output is wanted for the frames from 0 up to this, counted at the input's rate. */
  readonly frames: number;
  /** How many sequences are computed side by side. 1 by default. */
  readonly sequences?: number;
  /** The output has one row for this many input frames. 1 by default. */
  readonly frameSubsamplingFactor?: number;
  /** Frames supplied before those that the network needs. 0 by default. */
  readonly extraLeftContext?: number;
  /** Frames supplied after those that the network needs. 0 by default. */
  readonly extraRightContext?: number;
  /** The node to compute: an output, or any inner node. "output" by default. */
  readonly output?: string;
  /** Asks for the backward pass and the gradients too, with batch-norm and dropout in training mode. */
  readonly train?: boolean;
}

/**
 * The request for some frames of a network's output. It supplies those frames of "input" with the context that they
 * need, and one "ivector" for each sequence if the network takes one. Rows are in t-major order.
 *
 * ```ts
 * const request = frameRequest(network, { frames: 150, sequences: 64, frameSubsamplingFactor: 3 });
 * const computation = new Compiler(network).compile(request);
 * ```
 */
export function frameRequest(network: Network, options: FrameRequestOptions): ComputationRequest {
  const given = checkOptions("frameRequest", options, [
    "frames",
    "sequences",
    "frameSubsamplingFactor",
    "extraLeftContext",
    "extraRightContext",
    "output",
    "train",
  ]);
  const frames = checkInteger("frames", given.frames, 1);
  const sequences = checkInteger("sequences", given.sequences ?? 1, 1);
  const step = checkInteger("frameSubsamplingFactor", given.frameSubsamplingFactor ?? 1, 1);
  const extraLeft = checkInteger("extraLeftContext", given.extraLeftContext ?? 0, 0);
  const extraRight = checkInteger("extraRightContext", given.extraRightContext ?? 0, 0);
  const node = checkString("output", given.output ?? OUTPUT);
  const train = checkFlag("train", given.train);

  const { left, right } = networkContext(network, node);
  const last = Math.floor((frames - 1) / step) * step;
  const mode = train ? "train" : "test";
  return {
    inputs: frameInputs(network, -left - extraLeft, last + right + extraRight + 1, sequences),
    outputs: [{ node, indexes: frameIndexes({ end: frames, step, sequences }), derivative: train }],
    modelDerivative: train,
    mode: { batchNorm: mode, dropout: mode },
  };
}

/** The features from frame `start` up to `end`, and any i-vectors. */
export function frameInputs(network: Network, start: number, end: number, sequences: number): NodeRows[] {
  const features = { node: FEATURES, indexes: frameIndexes({ start, end, sequences }) };
  if (!hasIvector(network)) return [features];
  return [features, { node: IVECTOR, indexes: frameIndexes({ end: 1, sequences }) }];
}
