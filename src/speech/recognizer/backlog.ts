/**
 * Recognition that is done a piece of audio at a time, with a turn of the event loop before each. The recognisers that
 * are waiting in a turn advance as one batch, so batches grow with the load, and nobody waits for one to fill.
 */

import { nextTask } from "../../base/yield.js";
import { Decoding, type Step } from "./decoding.js";
import { PIECES_PER_SECOND } from "./mixer.js";

/** A call that yields each step for its driver to take. A step's error is thrown into it. */
export type Work<Result> = Generator<Step, Result, void>;

/** A larger batch is hardly faster, and holds the event loop for longer. */
const MAX_BATCH = 8;

/** A turn counts as at least this much audio, so that empty calls cannot keep others waiting. */
const LEAST_SECONDS = 0.005;

/** Does all of the work now, alone. */
export function workAlone<Result>(work: Work<Result>): Result {
  let next = work.next();
  while (!next.done) next = resume(work, next.value, Decoding.advanceAll([next.value]));
  return next.value;
}

function resume<Result>(work: Work<Result>, step: Step, errors: ReadonlyMap<Step, unknown>) {
  return errors.has(step) ? work.throw(errors.get(step)) : work.next();
}

interface Call {
  readonly work: Work<void>;
  readonly reject: (error: unknown) => void;
  /** What it waits for, once it has begun. */
  step?: Step;
}

/** The backlogs that have calls. One queue keeps a turn short however many there are. */
const waiting = new Set<Backlog>();
let isScheduled = false;

/** The least `#served` at the latest turn. A newcomer starts from here, so being idle earns no credit. */
let clock = 0;

/** The unfinished asynchronous calls of one recogniser, oldest first. */
export class Backlog {
  readonly #calls: Call[] = [];
  /** The seconds of audio that it has had. Turns are shared out by that, so short pieces are at no disadvantage. */
  #served = 0;

  static async #takeTurns(): Promise<void> {
    isScheduled = true;
    for (await nextTask(); waiting.size > 0; await nextTask()) {
      const queue = [...waiting].sort((a, b) => a.#served - b.#served).slice(0, MAX_BATCH);
      clock = queue[0].#served;
      Backlog.#advance(queue.filter((backlog) => backlog.#served <= clock + 1 / PIECES_PER_SECOND));
    }
    isScheduled = false;
  }

  /** Takes the oldest call of each one step further. */
  static #advance(backlogs: readonly Backlog[]): void {
    const steps = new Map<Backlog, Step>();
    for (const backlog of backlogs) {
      const step = backlog.#calls[0].step ?? backlog.#proceed((work) => work.next());
      backlog.#served += Math.max(LEAST_SECONDS, step ? step.piece.length / step.decoding.sampleRate : 0);
      if (step) steps.set(backlog, step);
    }
    const errors = Decoding.advanceAll([...steps.values()]);
    for (const [backlog, step] of steps) backlog.#proceed((work) => resume(work, step, errors));
  }

  add<Result>(work: Work<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const resolving = function* () {
        resolve(yield* work);
      };
      this.#calls.push({ work: resolving(), reject });
      this.#served = Math.max(this.#served, clock);
      waiting.add(this);
      if (!isScheduled) Backlog.#takeTurns();
    });
  }

  /** Does all the work now, so that a synchronous call comes after the calls that were made before it. */
  finish(): void {
    while (this.#calls.length > 0) Backlog.#advance([this]);
  }

  /** Drops the work. Its calls reject with `error`. */
  abandon(error: Error): void {
    for (const { reject } of this.#calls.splice(0)) reject(error);
    waiting.delete(this);
  }

  /** Runs the oldest call up to its next step, or to its end. */
  #proceed(run: (work: Work<void>) => IteratorResult<Step, void>): Step | undefined {
    const [call] = this.#calls;
    try {
      const next = run(call.work);
      if (!next.done) {
        call.step = next.value;
        return call.step;
      }
    } catch (error) {
      call.reject(error);
    }
    this.#calls.shift();
    if (this.#calls.length === 0) waiting.delete(this);
    return undefined;
  }
}
