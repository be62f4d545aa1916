/** Browsers blur their clocks by as much as a millisecond, so a round must be far longer. */
const ROUND_MS = 25;
const MOST_ROUNDS = 5;

/** The time of one call, as the best of a few rounds. `repeat` makes so many calls, and waits for the last to end. */
export async function bestTime(repeat: (calls: number) => unknown, budgetMs: number): Promise<number> {
  const deadline = performance.now() + budgetMs;
  const times: number[] = [];
  let calls = 1;
  while (times.length === 0 || (times.length < MOST_ROUNDS && performance.now() < deadline)) {
    const start = performance.now();
    await repeat(calls);
    const elapsed = performance.now() - start;
    if (elapsed >= ROUND_MS) times.push(elapsed / calls);
    else calls = Math.ceil((1.2 * calls * ROUND_MS) / Math.max(elapsed, 2));
  }
  return Math.min(...times);
}
