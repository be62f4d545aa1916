import { describe } from "./describe.js";
import { ArgumentError } from "./errors.js";

/** How long a loop may keep the thread before timers, signals, input and painting get a turn. */
const SLICE_MS = 10;

/**
 * Gives a function to await in each round of a long loop. It yields to the event loop only once in a while, since that
 * can cost more than a round. It throws the signal's reason once that is aborted.
 */
export function createYield(signal?: AbortSignal): () => Promise<void> {
  if (signal !== undefined && typeof signal?.throwIfAborted !== "function") {
    throw new ArgumentError(`signal must be an AbortSignal, not ${describe(signal)}`);
  }
  let sliceStart = 0;
  return async () => {
    // Not `performance`, which Node takes milliseconds to load. `abs` allows for the date being set back.
    if (Math.abs(Date.now() - sliceStart) >= SLICE_MS) {
      await nextTask();
      sliceStart = Date.now();
    }
    signal?.throwIfAborted();
  };
}

/** Uses a message and not a timer, because a page in the background gets only one timer a second. */
export function nextTask(): Promise<void> {
  // A message would make Node 24 load its whole HTTP client.
  if (typeof setImmediate === "function") return new Promise((resolve) => setImmediate(resolve));
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.addEventListener("message", () => {
      port1.close();
      resolve();
    });
    port1.start();
    port2.postMessage(undefined);
  });
}
