/** Work that is done a step at a time, with a turn of the event loop before each step. */

/** Does a step, and says whether that was the last. */
type Job = () => boolean;

/** The backlogs that have work, in the order of their next steps. One queue keeps a turn short however many there are. */
const waiting = new Set<Backlog>();
let isScheduled = false;

/** The unfinished asynchronous calls of one recogniser, oldest first. */
export class Backlog {
  readonly #jobs: Job[] = [];

  static #schedule(): void {
    if (isScheduled || waiting.size === 0) return;
    isScheduled = true;
    setImmediate(() => {
      isScheduled = false;
      const [next] = waiting;
      if (next) next.#step();
      Backlog.#schedule();
    });
  }

  add<Result>(steps: Iterator<void, Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const step = () => {
        try {
          const { done = false, value } = steps.next();
          if (done) resolve(value as Result);
          return done;
        } catch (error) {
          reject(error);
          return true;
        }
      };
      this.#jobs.push(step);
      waiting.add(this);
      Backlog.#schedule();
    });
  }

  /** Does all the work now, so that a synchronous call comes after the calls that were made before it. */
  finish(): void {
    while (this.#jobs.length > 0) this.#step();
  }

  #step(): void {
    if (this.#jobs[0]()) this.#jobs.shift();
    waiting.delete(this);
    if (this.#jobs.length > 0) waiting.add(this);
  }
}
