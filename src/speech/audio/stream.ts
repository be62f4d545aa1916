import { ArgumentError, ComputationError, DisposedError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { Carry } from "./carry.js";

/**
 * One stage of the processing of one recording. It takes the next piece and returns the output that is now final;
 * with `last`, all that remains. A whole recording is a single last piece, so it runs the same code as a stream.
 */
export type Stage<In, Out = In> = (piece: In, last: boolean) => Out;

export function noRows(cols: number): HostMatrix {
  return { rows: 0, cols, data: new Float32Array(0) };
}

/**
 * Processes a recording as it arrives, in constant memory. The results do not depend on the sizes of the pieces.
 * A call that throws leaves the stream as it was.
 */
export interface AudioStream<In, Out> extends Disposable {
  /** Takes the next piece, and returns what is now ready, perhaps nothing. The stream keeps no reference to it. */
  push(piece: In): Out;
  /** Says that the recording is over, and returns the rest. */
  end(): Out;
  /** Forgets the recording so far, and starts another. */
  reset(): void;
  /** Frees the stream's memory. No scope of the engine does so. */
  dispose(): void;
}

/** A stream that runs the stage that `start` makes. `end` calls that stage with no piece. */
export class StagedStream<In, Out> implements AudioStream<In, Out> {
  readonly #start: (carry: Carry) => Stage<In | undefined, Out>;
  readonly #release?: () => void;
  #state: Stage<In | undefined, Out> | "ended" | "disposed";

  constructor(start: (carry: Carry) => Stage<In | undefined, Out>, release?: () => void) {
    this.#start = start;
    this.#release = release;
    this.#state = this.#begin();
  }

  push(piece: In): Out {
    if (piece === undefined) throw new ArgumentError("push needs a piece of the recording, not undefined");
    return this.#stage()(piece, false);
  }

  end(): Out {
    const rest = this.#stage()(undefined, true);
    this.#state = "ended";
    return rest;
  }

  reset(): void {
    this.#checkLive();
    this.#state = this.#begin();
  }

  dispose(): void {
    this.#state = "disposed";
    this.#release?.();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #begin(): Stage<In | undefined, Out> {
    const carry = new Carry();
    const stage = this.#start(carry);
    return (piece, last) => carry.atomically(() => stage(piece, last));
  }

  #checkLive(): void {
    if (this.#state === "disposed") throw new DisposedError("This stream has been disposed");
  }

  #stage(): Stage<In | undefined, Out> {
    this.#checkLive();
    if (typeof this.#state === "function") return this.#state;
    throw new ComputationError("This stream has ended: call reset() to start another recording");
  }
}
