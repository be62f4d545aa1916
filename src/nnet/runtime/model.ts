import { Cache, getOrMake } from "../../base/cache.js";
import { checkInteger, checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import type { FileContents } from "../../io/bytes/source.js";
import { checkPrecision, hasInt8, type Precision } from "../../ops/precision.js";
import type { Engine } from "../../tensor/engine.js";
import { backendOf } from "../../tensor/internal.js";
import { finalizer } from "../../tensor/memory/owned.js";
import type { Tensor } from "../../tensor/tensor.js";
import { checkNetwork } from "../compiler/graph/check-network.js";
import { reachOf } from "../compiler/graph/reach.js";
import { hoistRecurrentInputs } from "../compiler/rewrite/hoist.js";
import { joinChains } from "../compiler/rewrite/join-chains.js";
import { cutsMatter, networkContext, type Timing } from "../compiler/rows/context.js";
import { MAX_CONTEXT } from "../compiler/rows/row-table.js";
import { Loop, type LoopShape, MAX_STREAM_REACH } from "../compiler/streaming/loop.js";
import { commonModulus } from "../model/descriptor.js";
import { nodeDim } from "../model/dimensions.js";
import { type ModelFile, type ReadModelOptions, readModelFile, withPrecision } from "../model/model-file.js";
import { FEATURES, IVECTOR, type Network, OUTPUT } from "../model/network.js";
import { checkFeatures, checkIvectors, type Ivectors, inputDim, requireIvectors } from "./inputs.js";
import {
  COMPUTE_OPTIONS,
  type ComputeOptions,
  type FrameOptions,
  type ModelOptions,
  STREAM_OPTIONS,
  type StreamOptions,
  XVECTOR_OPTIONS,
  type XvectorOptions,
} from "./options.js";
import { Runner } from "./runner/runner.js";
import { createScorer, type Scorer } from "./scores.js";
import { Stream } from "./stream.js";
import { piecesInChunks } from "./utterance/chunks.js";
import { piecesInLoop } from "./utterance/looped.js";
import type { OutputInPieces, Piece, Utterance } from "./utterance/pieces.js";
import { computeXvector } from "./utterance/xvector.js";

/** The frames in a chunk when `compute` uses a loop. It is small because an utterance is padded to whole chunks. */
const LOOP_CHUNK_FRAMES = 24;

export const MAX_STREAM_CHUNK = 10_000;
export const MAX_SUBSAMPLING = 1000;

/** The most loops, each for one set of options, that a model remembers. */
const MAX_CACHED_LOOPS = 16;

/** About how many numbers a piece of output has: 4 MB, which is worth a write or a read from a GPU. */
const PIECE_VALUES = 2 ** 20;

/** The options that computing and streaming share, once checked. */
interface Settings {
  readonly output: string;
  readonly subsampling: number;
  readonly timing: Timing;
  readonly dim: number;
  /** To a multiple of the subsampling factor and of the network's modulus. */
  roundUp(frames: number): number;
  readonly ivectors: Ivectors | undefined;
  readonly score: Scorer;
}

/** Loads a Kaldi nnet3 model: `final.mdl` or `final.raw`, binary or text. */
export function loadModel(engine: Engine, contents: FileContents, options?: ReadModelOptions & ModelOptions): Model {
  const { consume, precision } = checkOptions("loadModel", options, ["consume", "precision"]);
  checkPrecision("loadModel", precision, backendOf(engine).info);
  return new Model(engine, readModelFile(contents, { consume }), { precision });
}

/** A network on an engine, ready for inference. Dropout and batch-norm are in test mode, whatever the file says. */
export class Model implements Disposable {
  /** The network as it was given, or in int8 a rounded copy. The model does not follow later changes to it. */
  readonly network: Network;
  /** What it computes in. */
  readonly precision: Precision;
  readonly #priors: Float32Array | undefined;
  readonly #hoisted: Network;
  readonly #runner: Runner;
  /** For each output node: the network as rewritten to compute it, and how far in time it looks. */
  readonly #networks = new Map<string, Network>();
  readonly #timings = new Map<string, Timing>();
  readonly #loops = new Cache<Loop>(MAX_CACHED_LOOPS);

  /** `file` is from `readModelFile`, or is `{ network }` for a network from a config. Weights move to the engine on first use. */
  constructor(engine: Engine, file: ModelFile, options?: ModelOptions) {
    if (!file?.network) throw new ArgumentError(`A model needs { network }, not ${describe(file)}`);
    checkNetwork(file.network);
    const { info } = backendOf(engine);
    const { precision = hasInt8(info) ? file.precision : undefined } = checkOptions("Model", options, ["precision"]);
    this.precision = checkPrecision("Model", precision, info) ?? "float32";
    const { network, acoustic } = withPrecision(file, this.precision);
    this.network = network;
    this.#priors = acoustic?.priors;
    this.#hoisted = hoistRecurrentInputs(network);
    this.#runner = new Runner(engine);
    finalizer.register(this, this.#runner.memory);
  }

  /** The columns of the features. */
  get inputDim(): number {
    return nodeDim(this.network, FEATURES);
  }

  /** The length of the i-vector; 0 if the model takes none. */
  get ivectorDim(): number {
    return inputDim(this.network, IVECTOR) ?? 0;
  }

  /** The columns of the node "output". */
  get outputDim(): number {
    return nodeDim(this.network, OUTPUT);
  }

  /** How many frames before its own an output frame needs. */
  get leftContext(): number {
    return this.#timing(OUTPUT).context.left;
  }

  /** How many frames after its own an output frame needs. */
  get rightContext(): number {
    return this.#timing(OUTPUT).context.right;
  }

  /** What `nnet3-compute` gives for one utterance: a new tensor of ⌈frames / frameSubsamplingFactor⌉ rows. */
  compute(features: Tensor, options?: ComputeOptions): Tensor {
    const { rows, cols, pieces } = this.#computeOutput(features, options, Infinity, false);
    const [whole] = pieces;
    return whole ?? this.#runner.memory.engine.empty([rows, cols]);
  }

  /**
   * The rows of `compute`, in pieces whose size does not depend on the utterance's length. With `looped`, those of a
   * stream that is given all the features, and the options are a stream's. Faulty arguments are refused at once.
   * The features and i-vectors must stay alive until the last piece has been taken.
   * @internal
   */
  computeInPieces(features: Tensor, options?: ComputeOptions, looped = false): OutputInPieces {
    return this.#computeOutput(features, options, PIECE_VALUES, looped);
  }

  /** What `nnet3-xvector-compute` gives for one utterance, in chunks that cover all of it: a new vector. */
  xvector(features: Tensor, options?: XvectorOptions): Tensor {
    const given = checkOptions("xvector", options, XVECTOR_OPTIONS);
    const { output = OUTPUT } = given;
    const { memory } = this.#runner;
    const frames = checkFeatures(memory.engine, this.network, features);
    const network = this.#networkFor(output);
    return memory.tensorWith([nodeDim(this.network, output)], (out) =>
      computeXvector(this.#runner, network, output, frames, given, out),
    );
  }

  /**
   * Opens a stream, which gives what Kaldi's looped decoding does. Streams share the model's weights.
   * Throws `UnsupportedError`, with the reason, for a network that needs the whole utterance.
   */
  stream(options?: StreamOptions): Stream {
    const given = checkOptions("stream", options, STREAM_OPTIONS);
    const settings = this.#resolve(given);
    const loop = this.#streamLoop(settings, given);
    return Stream.open({ model: this, runner: this.#runner, loop, score: settings.score }, settings.ivectors);
  }

  /** Frees the weights and plans, and ends the model's streams. */
  dispose(): void {
    this.#runner.memory.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #computeOutput(
    frames: Tensor,
    options: ComputeOptions | undefined,
    pieceValues: number,
    looped: boolean,
  ): OutputInPieces {
    const given: ComputeOptions = checkOptions("compute", options, looped ? STREAM_OPTIONS : COMPUTE_OPTIONS);
    const settings = this.#resolve(given);
    const { subsampling, dim: cols, ivectors, score } = settings;
    const { memory } = this.#runner;
    const features = checkFeatures(memory.engine, this.network, frames);
    requireIvectors(this.network, ivectors);
    const rows = Math.ceil(features.shape[0] / subsampling);
    const utterance = { features, ivectors, rows, pieceRows: pieceValues / cols };
    const pending = looped
      ? piecesInLoop(this.#runner, this.#streamLoop(settings, given), utterance)
      : this.#piecesOf(utterance, settings, given);
    function* pieces() {
      for (const piece of pending) {
        yield memory.tensorWith([piece.rows, cols], (out) => {
          piece.fill(out);
          score(out);
        });
      }
    }
    return { rows, cols, pieces: pieces() };
  }

  /** In Kaldi's chunks if the cuts are part of the result, and otherwise through a loop, which computes no row twice. */
  #piecesOf(utterance: Utterance, settings: Settings, options: ComputeOptions): Iterable<Piece> {
    const { output, subsampling, timing, roundUp } = settings;
    const framesPerChunk = roundUp(checkInteger("framesPerChunk", options.framesPerChunk ?? 50, 1));
    const extra = checkExtraContext(options);
    const needsChunks =
      cutsMatter(timing, roundUp(1)) ||
      options.onlineIvectors !== undefined ||
      Math.max(timing.context.left, timing.context.right) > MAX_STREAM_REACH;
    if (needsChunks) {
      const chunking = { ...timing, network: this.#networkFor(output), output, subsampling, framesPerChunk, ...extra };
      return piecesInChunks(this.#runner, chunking, utterance);
    }
    const shape = { ...timing, output, framesPerChunk: roundUp(LOOP_CHUNK_FRAMES), subsampling, extraLeft: 0 };
    return piecesInLoop(this.#runner, this.#loop(shape), utterance);
  }

  #streamLoop({ output, subsampling, timing, roundUp }: Settings, options: StreamOptions): Loop {
    const { extraLeftContextInitial } = options;
    const framesPerChunk = roundUp(checkInteger("framesPerChunk", options.framesPerChunk ?? 24, 1, MAX_STREAM_CHUNK));
    const extraLeft = checkInteger("extraLeftContextInitial", extraLeftContextInitial ?? 0, 0, MAX_STREAM_REACH);
    return this.#loop({ ...timing, output, framesPerChunk, subsampling, extraLeft });
  }

  #resolve(options: FrameOptions): Settings {
    const { memory } = this.#runner;
    memory.checkAlive();
    const { output = OUTPUT } = options;
    const subsampling = checkInteger("frameSubsamplingFactor", options.frameSubsamplingFactor ?? 1, 1, MAX_SUBSAMPLING);
    const timing = this.#timing(output);
    const period = commonModulus([subsampling, timing.context.modulus]);
    const dim = nodeDim(this.network, output);
    return {
      output,
      subsampling,
      timing,
      dim,
      roundUp: (frames) => Math.ceil(frames / period) * period,
      ivectors: checkIvectors(memory.engine, this.network, options),
      score: createScorer(this.#runner, this.#priors, dim, options),
    };
  }

  #networkFor(output: string): Network {
    return getOrMake(this.#networks, output, () => joinChains(this.#hoisted, output));
  }

  #timing(output: string): Timing {
    return getOrMake(this.#timings, output, () => ({
      context: networkContext(this.network, output),
      reach: reachOf(this.network, output),
    }));
  }

  #loop(shape: LoopShape): Loop {
    const key = `${shape.output} ${shape.framesPerChunk} ${shape.subsampling} ${shape.extraLeft}`;
    return this.#loops.get(key, () => new Loop(this.#networkFor(shape.output), shape));
  }
}

function checkExtraContext(options: ComputeOptions) {
  const frames = (name: keyof ComputeOptions, least: number) =>
    checkInteger(name, options[name] ?? least, least, MAX_CONTEXT);
  const [left, right] = [frames("extraLeftContext", 0), frames("extraRightContext", 0)];
  const [initial, final] = [frames("extraLeftContextInitial", -1), frames("extraRightContextFinal", -1)];
  return { left, right, leftInitial: initial < 0 ? left : initial, rightFinal: final < 0 ? right : final };
}
