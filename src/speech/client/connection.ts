/** The page's side of the speech worker. */

import { ArgumentError, BackendError, DisposedError } from "../../base/errors.js";
import { Inbox } from "./inbox.js";
import { type Job, type Reply, receiveError } from "./protocol.js";

export class Connection {
  readonly #worker: Worker;
  readonly #closed = new AbortController();

  constructor(worker: Worker) {
    this.#worker = worker;
    worker.onerror = (event) => {
      event.preventDefault();
      this.close(new BackendError(`The speech worker failed: ${event.message ?? "speech-worker.js did not load"}`));
    };
  }

  /** Aborted, with the reason, once no more jobs can be done. */
  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** Gives the job's updates, and then its result or its error. */
  start<Update, Result>(job: Job, signal?: AbortSignal): AsyncGenerator<Update, Result> {
    const signals = signal ? [this.closed, signal] : [this.closed];
    for (const each of signals) each.throwIfAborted();
    const { port1: port, port2 } = new MessageChannel();
    try {
      this.#worker.postMessage(job, job.kind === "listen" ? [port2, job.audio] : [port2]);
    } catch (cause) {
      throw new ArgumentError(`An argument cannot be sent to the speech worker: ${(cause as Error).message}`, {
        cause,
      });
    }
    const inbox = new Inbox<Reply<Update, Result> | { aborted: unknown }>();
    const finished = new AbortController();
    port.onmessage = ({ data }) => inbox.put(data);
    for (const each of signals) {
      each.addEventListener("abort", () => inbox.put({ aborted: each.reason }), { signal: finished.signal });
    }

    async function* replies(): AsyncGenerator<Update, Result> {
      try {
        for (;;) {
          const reply = await inbox.take();
          if ("result" in reply) return reply.result;
          if ("update" in reply) yield reply.update;
          else throw "error" in reply ? receiveError(reply.error) : reply.aborted;
        }
      } finally {
        port.postMessage("cancel");
        port.close();
        finished.abort();
      }
    }
    return replies();
  }

  /** Runs a job to its end. */
  async finish<Update, Result>(job: Job, signal?: AbortSignal, onUpdate?: (update: Update) => void) {
    const replies = this.start<Update, Result>(job, signal);
    try {
      for (;;) {
        const { done, value } = await replies.next();
        if (done) return value;
        onUpdate?.(value);
      }
    } finally {
      await replies.return(undefined as Result);
    }
  }

  close(reason: unknown = new DisposedError("The speech client has been disposed")): void {
    this.#worker.terminate();
    this.#closed.abort(reason);
  }
}
