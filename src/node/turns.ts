import { setImmediate } from "node:timers/promises";

const TURN_MS = 10;

/**
 * Gives a function for a loop to await, so that timers and signals are served although nothing in the loop waits.
 * A turn of the event loop takes longer than a small entry, so most calls do without one.
 */
export function createTurnGiver(): () => Promise<void> {
  let next = 0;
  return async () => {
    if (performance.now() < next) return;
    await setImmediate();
    next = performance.now() + TURN_MS;
  };
}
