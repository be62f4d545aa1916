import { checkArray } from "../../base/checks.js";
import { ArgumentError, ComputationError, DisposedError } from "../../base/errors.js";
import { narrow } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { viewOf } from "../../tensor/internal.js";
import { finalizer } from "../../tensor/memory/owned.js";
import type { Tensor } from "../../tensor/tensor.js";
import type { Loop } from "../compiler/streaming/loop.js";
import { nodeDim } from "../model/dimensions.js";
import { FEATURES } from "../model/network.js";
import { checkFeatures, checkIvectors, type Ivectors, requireIvectors } from "./inputs.js";
import type { Memory } from "./machine/memory.js";
import type { Runner } from "./runner/runner.js";
import type { Scorer } from "./scores.js";
import { advance, type SequenceCursor } from "./utterance/looped.js";

/** What a stream holds between calls. It is a separate object so that it can be freed once the stream is collected. */
class StreamState {
  /** The first chunk that has not been computed, and the rows that it needs from earlier ones. */
  next = 0;
  carried: View | undefined;
  /** The input from `firstFrame` on that chunks still need. The latest frame is always kept, to pad the end with. */
  frames: View | undefined;
  firstFrame = 0;
  ivectors: Ivectors | undefined;

  constructor(readonly memory: Memory) {}

  rewind(): void {
    this.memory.free(this.carried);
    this.memory.free(this.frames);
    this.carried = this.frames = undefined;
    this.next = this.firstFrame = 0;
  }

  dispose(): void {
    this.rewind();
    this.memory.free(this.ivectors?.rows);
  }
}

/** @internal */
export interface StreamSetup {
  /** Keeps the model from being collected, and its weights freed, while a stream is in use. */
  readonly model: object;
  readonly runner: Runner;
  readonly loop: Loop;
  readonly score: Scorer;
}

/**
 * A network running on input that arrives in pieces, in constant memory and computing no row twice. `model.stream` makes one.
 * How the input is sliced changes no more than the rounding. A call that throws leaves the stream as it was.
 */
export class Stream implements Disposable {
  readonly #setup: StreamSetup;
  readonly #state: StreamState;
  #status: "open" | "ended" | "disposed" = "open";

  /** @internal */
  static open(setup: StreamSetup, ivectors: Ivectors | undefined): Stream {
    return new Stream(setup, ivectors);
  }

  private constructor(setup: StreamSetup, ivectors: Ivectors | undefined) {
    this.#setup = setup;
    this.#state = new StreamState(setup.runner.memory);
    if (ivectors) this.#copyIvectors(ivectors);
    finalizer.register(this, this.#state);
  }

  /** How many input frames a chunk takes: the option, rounded up to suit the network. */
  get framesPerChunk(): number {
    return this.#setup.loop.shape.framesPerChunk;
  }

  /** The most input frames that must arrive after a frame before the output for it is returned. */
  get latency(): number {
    return this.#setup.loop.frames(0).end - 1;
  }

  /** @internal The input frames after which each chunk does the same as the one before. */
  get framesUntilRepeat(): number {
    const { loop } = this.#setup;
    return loop.frames(loop.representative(Infinity)).end;
  }

  /** Takes any number of frames, as rows, and returns a new tensor of the output rows now ready, perhaps none. */
  push(frames: Tensor): Tensor {
    return Stream.pushAll([this], [frames])[0];
  }

  /** Returns the rest of the output, repeating the last frame for context. The stream then takes no more until `reset`. */
  end(): Tensor {
    this.#checkOpen();
    const [out] = Stream.#advance([this], [undefined], true);
    this.#state.rewind();
    this.#status = "ended";
    return out;
  }

  /** Replaces the i-vector for all chunks not yet computed. The stream keeps a copy. */
  setIvector(ivector: Tensor): void {
    this.#checkAlive();
    const ivectors = checkIvectors(this.#state.memory.engine, this.#setup.loop.network, { ivector });
    if (!ivectors) throw new ArgumentError("setIvector needs a tensor");
    this.#copyIvectors(ivectors);
  }

  /** Forgets all frames, to start another utterance. The i-vector stays. */
  reset(): void {
    this.#checkAlive();
    this.#state.rewind();
    this.#status = "open";
  }

  /**
   * Pushes each piece of `source` and yields the rows that it makes ready, and at the end the rest. The pieces
   * stay the caller's, as does each tensor yielded; none is empty.
   */
  async *transform(source: AsyncIterable<Tensor> | Iterable<Tensor>): AsyncGenerator<Tensor, void> {
    for await (const frames of source) yield* unlessEmpty(this.push(frames));
    yield* unlessEmpty(this.end());
  }

  /** The same as `transform`, for `pipeThrough` on a Web Stream. */
  toTransformStream(): TransformStream<Tensor, Tensor> {
    const enqueue = (rows: Tensor, controller: TransformStreamDefaultController<Tensor>) => {
      for (const ready of unlessEmpty(rows)) controller.enqueue(ready);
    };
    return new TransformStream({
      transform: (frames, controller) => enqueue(this.push(frames), controller),
      flush: (controller) => enqueue(this.end(), controller),
    });
  }

  /** Frees the stream's state. The model stays usable. */
  dispose(): void {
    this.#state.dispose();
    this.#status = "disposed";
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /**
   * As `streams[i].push(frames[i])` for each i, but streams of one model with the same options are computed
   * as one batch. Each weight is then read once for all of them, which is faster than one by one.
   */
  static pushAll(streams: readonly Stream[], frames: readonly Tensor[]): Tensor[] {
    if (checkArray("streams", streams).length !== checkArray("frames", frames).length) {
      throw new ArgumentError(`There are ${streams.length} streams, but frames for ${frames.length}`);
    }
    if (new Set(streams).size < streams.length) throw new ArgumentError("A stream is listed twice");
    const pieces = streams.map((stream, i) => {
      if (!(stream instanceof Stream) || stream.#setup.runner !== streams[0].#setup.runner) {
        throw new ArgumentError("Only streams of one model can be pushed together");
      }
      stream.#checkOpen();
      return checkFeatures(stream.#state.memory.engine, stream.#setup.loop.network, frames[i]);
    });
    return streams.length === 0 ? [] : Stream.#advance(streams, pieces, false);
  }

  /** Works on copies of the streams' states, and commits them only if every stream succeeds. */
  static #advance(streams: readonly Stream[], pieces: readonly (View | undefined)[], ending: boolean): Tensor[] {
    const { runner } = streams[0].#setup;
    const { memory } = runner;
    const outputs: Tensor[] = [];
    const buffers: View[] = [];
    const cursors: SequenceCursor[] = [];
    try {
      streams.forEach((stream, i) => {
        buffers.push(stream.#joinFrames(pieces[i]));
        const { cursor, shape } = stream.#schedule(buffers[i], ending);
        outputs.push(memory.engine.empty(shape));
        cursors.push({ ...cursor, out: viewOf(outputs[i], memory.engine) });
      });
      advance(runner, cursors);
      for (const [i, stream] of streams.entries()) stream.#setup.score(cursors[i].out);
    } catch (error) {
      for (const output of outputs) output.dispose();
      for (const buffer of buffers) memory.free(buffer);
      for (const [i, { carried }] of cursors.entries()) {
        if (carried !== streams[i].#state.carried) memory.free(carried);
      }
      throw error;
    }
    for (const [i, stream] of streams.entries()) stream.#commit(cursors[i]);
    return outputs;
  }

  #joinFrames(piece: View | undefined): View {
    const { memory, frames } = this.#state;
    const kept = frames?.shape[0] ?? 0;
    const added = piece?.shape[0] ?? 0;
    return memory.allocateWith([kept + added, nodeDim(this.#setup.loop.network, FEATURES)], (joined) => {
      if (frames) memory.eager.map("copy", narrow(joined, 0, 0, kept), frames);
      if (piece) memory.eager.map("copy", narrow(joined, 0, kept, added), piece);
    });
  }

  /** A cursor over the chunks whose input has arrived (when `ending`, all the rest), and the shape of their output. */
  #schedule(frames: View, ending: boolean): { cursor: Omit<SequenceCursor, "out">; shape: number[] } {
    const { loop } = this.#setup;
    const { output, framesPerChunk, subsampling, context } = loop.shape;
    const { next, carried, firstFrame, ivectors } = this.#state;
    const received = firstFrame + frames.shape[0];
    const end = Math.max(
      next,
      ending ? Math.ceil(received / framesPerChunk) : Math.floor((received - context.right) / framesPerChunk),
    );
    if (end > next) requireIvectors(loop.network, ivectors);
    const firstRow = (next * framesPerChunk) / subsampling;
    const rows = Math.ceil(Math.min(received, end * framesPerChunk) / subsampling) - firstRow;
    const cursor = { loop, next, end, carried, frames, firstFrame, ivectors, firstRow };
    return { cursor, shape: [rows, nodeDim(loop.network, output)] };
  }

  #commit({ loop, next, carried, frames, firstFrame }: SequenceCursor): void {
    const state = this.#state;
    if (carried !== state.carried) state.memory.free(state.carried);
    state.memory.free(state.frames);
    const used = Math.max(0, Math.min(loop.frames(next).start - firstFrame, frames.shape[0] - 1));
    state.next = next;
    state.carried = carried;
    state.frames = narrow(frames, 0, used, frames.shape[0] - used);
    state.firstFrame = firstFrame + used;
  }

  #copyIvectors({ rows, period }: Ivectors): void {
    const { memory, ivectors: old } = this.#state;
    this.#state.ivectors = {
      rows: memory.allocateWith(rows.shape, (copy) => memory.eager.map("copy", copy, rows)),
      period,
    };
    memory.free(old?.rows);
  }

  #checkAlive(): void {
    if (this.#status === "disposed") throw new DisposedError("The stream was used after it was disposed");
    this.#state.memory.checkAlive();
  }

  #checkOpen(): void {
    this.#checkAlive();
    if (this.#status === "ended") {
      throw new ComputationError("The stream has ended: call reset() to start another utterance");
    }
  }
}

function unlessEmpty(rows: Tensor): Tensor[] {
  if (rows.shape[0] > 0) return [rows];
  rows.dispose();
  return [];
}
