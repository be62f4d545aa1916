/** What a trainer or an evaluator computes: it checks each batch against the network, and makes the request for it. */

import { checkFlag, checkInteger } from "../../../base/checks.js";
import { describe } from "../../../base/describe.js";
import { ArgumentError, NetworkError, ShapeError } from "../../../base/errors.js";
import { frameIndexes } from "../../base/indexes.js";
import { checkNetwork } from "../../compiler/graph/check-network.js";
import { type Reach, reachOf } from "../../compiler/graph/reach.js";
import { hasIvector, type NetworkContext, networkContext } from "../../compiler/rows/context.js";
import { frameInputs } from "../../compiler/rows/frame-request.js";
import type { ComputationRequest } from "../../compiler/rows/request.js";
import { Loop, MAX_STREAM_REACH } from "../../compiler/streaming/loop.js";
import { nodeDim } from "../../model/dimensions.js";
import { FEATURES, IVECTOR, type Network, OUTPUT } from "../../model/network.js";
import type { Memory } from "../../runtime/machine/memory.js";
import { type Batch, type BatchShape, countFrames, type RowType, readPart, type TensorBatch } from "./batch.js";
import { Embedding } from "./embedding.js";
import { checkLoss, type LossName } from "./loss.js";
import { withLogitsAt } from "./posterior.js";

/** What the batches of a `Trainer` or an `Evaluator` stand for, and how they are scored. */
export interface TaskOptions {
  /** The output node, "output" by default. */
  readonly output?: string;
  /** By default, what the output node says: cross-entropy, or squared error for `objective=quadratic`. */
  readonly loss?: LossName;
  /** Whether a batch's input is integer tokens, for the embedding that is the network's first layer. */
  readonly tokens?: boolean;
  /** Whether each batch continues the sequences of the one before. Derivatives stop at the boundary. */
  readonly carryState?: boolean;
  /** Input frames for each output frame, 1 by default. */
  readonly frameSubsamplingFactor?: number;
}

export const TASK_OPTIONS = ["output", "loss", "tokens", "carryState", "frameSubsamplingFactor"] as const;

export class Task {
  /** What is compiled: it lacks the embedding, and any softmax that the loss takes over. */
  readonly network: Network;
  readonly output: string;
  readonly loss: LossName;
  readonly carryState: boolean;
  readonly embedding: Embedding | undefined;
  readonly #input: RowType;
  readonly #target: RowType;
  readonly #ivector: RowType | undefined;
  readonly #subsampling: number;
  readonly #context: NetworkContext;
  readonly #reach: Reach;

  constructor(memory: Memory, network: Network, options: TaskOptions) {
    checkNetwork(network);
    const { output = OUTPUT, frameSubsamplingFactor = 1 } = options;
    const node = network.nodes.get(output);
    if (node?.kind !== "output") throw new NetworkError(`The network has no output node named ${describe(output)}`);
    const { loss = node.objective === "quadratic" ? "squared-error" : "cross-entropy" } = options;
    this.output = output;
    this.loss = checkLoss(loss);
    this.carryState = checkFlag("carryState", options.carryState);
    this.#subsampling = checkInteger("frameSubsamplingFactor", frameSubsamplingFactor, 1);
    this.#context = networkContext(network, output);
    this.#reach = reachOf(network, output);

    const dimOf = (name: string) => nodeDim(network, name);
    this.#input = { integer: checkFlag("tokens", options.tokens), dim: dimOf(FEATURES) };
    this.#ivector = hasIvector(network) ? { integer: false, dim: dimOf(IVECTOR) } : undefined;
    this.#target = { integer: loss === "cross-entropy", dim: dimOf(output) };
    this.embedding = options.tokens ? new Embedding(memory, network) : undefined;
    const rest = this.embedding?.rest ?? network;
    this.network = loss === "cross-entropy" ? withLogitsAt(rest, node) : rest;
  }

  /** Checks the batch. */
  shapeOf(batch: Batch): BatchShape {
    if (typeof batch !== "object" || !batch) throw new ArgumentError(`Expected a batch, not ${describe(batch)}`);
    const { sequences, input, target, ivector } = batch;
    const inputFrames = countFrames("input", input, this.#input, sequences);
    const outputFrames = countFrames("target", target, this.#target, sequences);
    if (this.#ivector ? countFrames("ivector", ivector, this.#ivector, sequences) > 1 : ivector) {
      throw new ShapeError(`The network takes ${this.#ivector ? "one i-vector for each sequence" : "no i-vectors"}`);
    }
    const [least, most] = this.#inputFramesFor(outputFrames);
    if (inputFrames < least || inputFrames > most) {
      const range = least === most ? least : `${least} to ${most}`;
      throw new ShapeError(`${outputFrames} frames of targets need ${range} frames of input, not ${inputFrames}`);
    }
    return { sequences, inputFrames, outputFrames, masked: batch.scoredRows !== undefined };
  }

  /** The batch with its tensors read, as they are at the time of the call. Its values are checked on the host. */
  async read(batch: TensorBatch): Promise<Batch> {
    const { sequences } = batch;
    const [input, target, ivector] = await Promise.all([
      readPart("input", batch.input, this.#input, sequences),
      readPart("target", batch.target, this.#target, sequences),
      readPart("ivector", batch.ivector, this.#ivector, sequences),
    ]);
    return { sequences, input, target, ivector } as Batch;
  }

  /** The request has no derivatives. In a node that has both, the rows that are carried come before the batch's. */
  request({ sequences, inputFrames, outputFrames }: BatchShape): { network: Network; request: ComputationRequest } {
    const { network, output } = this;
    const subsampling = this.#subsampling;
    const context = this.#context;
    if (this.carryState) {
      if (inputFrames % context.modulus !== 0) {
        throw new ShapeError(`To carry state, this network needs a multiple of ${context.modulus} frames of input`);
      }
      const shape = { output, framesPerChunk: inputFrames, subsampling, context, reach: this.#reach, extraLeft: 0 };
      const loop = new Loop(network, shape);
      return { network: loop.network, request: loop.request(Infinity, 1, sequences) };
    }
    const inputs = frameInputs(network, -context.left, inputFrames - context.left, sequences);
    const indexes = frameIndexes({ end: outputFrames * subsampling, step: subsampling, sequences });
    return { network, request: { inputs, outputs: [{ node: output, indexes }] } };
  }

  #inputFramesFor(outputFrames: number): [least: number, most: number] {
    const span = outputFrames * this.#subsampling;
    if (this.carryState) return [span, span];
    const { left, right } = this.#context;
    // Frames beyond a pooling window would have no effect.
    const { future } = this.#reach.possible;
    return [left + span + right - this.#subsampling + 1, left + span + (future > MAX_STREAM_REACH ? future : right)];
  }
}
