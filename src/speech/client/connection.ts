/** The page's side of the speech worker. */

import { ArgumentError, BackendError, DisposedError } from "../../base/errors.js";
import { Inbox } from "./inbox.js";
import { type Control, type Job, type Reply, receiveError } from "./protocol.js";

/** A job that is under way. */
export interface Running<Update, Result> {
  /** Its updates, and then its result or its error. */
  readonly replies: AsyncGenerator<Update, Result>;
  send(control: Control): void;
}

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

  start<Update, Result>(job: Job, signal?: AbortSignal): Running<Update, Result> {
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
    const send = (control: Control) => port.postMessage(control);

    async function* replies(): AsyncGenerator<Update, Result> {
      try {
        for (;;) {
          const reply = await inbox.take();
          if ("result" in reply) return reply.result;
          if ("update" in reply) yield reply.update;
          else throw "error" in reply ? receiveError(reply.error) : reply.aborted;
        }
      } finally {
        send({ kind: "cancel" });
        port.close();
        finished.abort();
      }
    }
    return { replies: replies(), send };
  }

  /** Runs a job whose updates tell its progress. */
  async finish<Progress, Result>(job: Job, signal?: AbortSignal, onProgress?: (progress: Progress) => void) {
    const { replies } = this.start<Progress, Result>(job, signal);
    try {
      for (;;) {
        const { done, value } = await replies.next();
        if (done) return value;
        onProgress?.(value);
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
