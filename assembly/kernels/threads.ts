/**
 * Sharing one launch between threads. The caller offers its items in one atomic counter, and every
 * thread, the caller too, takes ranges from that until none are left. So the caller never waits for
 * a worker to wake, only for ranges that have been taken.
 */

import { Control, FIRST_WORKSPACE } from "../../src/backend/wasm/protocol";
import { Launch } from "./launch";
import { dispatch } from "./dispatch.generated";

/** Throws if a worker has failed or is past its deadline. `round` counts the calls of one wait from 0. */
@external("host", "checkWorkers")
declare function checkWorkers(round: i32): void;

/** Roughly a tenth of a millisecond: longer than the gaps within a program, and than waking a thread takes. */
const SPINS = 1 << 18;

/**
 * Items are handed out in rounds, each of which divides two thirds of what is left equally among the threads. So ranges
 * start long, since each has a fixed cost, and end short, so that all threads finish together.
 */
@inline
function rangeLength(launch: Launch, left: i32): i32 {
  let round = launch.items;
  while (left <= round / 3) round /= 3;
  const even = (round - round / 3 - 1) / load<i32>(Control.Threads) + 1;
  return min(left, max(even, max(launch.grain, 1)));
}

/** Takes and computes ranges while there are any. */
function takeRanges(workspace: usize): void {
  while (true) {
    const left = atomic.load<i32>(Control.Unclaimed);
    if (left <= 0) return;
    // The launch can change until the claim succeeds, but any count from 1 to `left` is sound.
    const count = rangeLength(changetype<Launch>(atomic.load<u32>(Control.Launch)), left);
    if (atomic.cmpxchg<i32>(Control.Unclaimed, left, left - count) != left) continue;
    const launch = changetype<Launch>(atomic.load<u32>(Control.Launch));
    const start = launch.items - left;
    dispatch(launch, start, start + count, workspace);
    atomic.sub<i32>(Control.Unfinished, count);
  }
}

/** Whether the word at `address` became zero, or stopped being zero, within a short time. */
function spinUntil(address: usize, zero: bool): bool {
  for (let spin = 0; spin < SPINS; spin++) if ((atomic.load<i32>(address) == 0) == zero) return true;
  return false;
}

/** Runs a launch on all threads, and returns when it is done. */
export function share(launch: Launch): void {
  atomic.store<u32>(Control.Launch, changetype<u32>(launch));
  atomic.store<i32>(Control.Unfinished, launch.items);
  atomic.store<i32>(Control.Unclaimed, launch.items);
  if (atomic.load<i32>(Control.Sleepers) > 0) atomic.notify(Control.Unclaimed, (launch.items - 1) / launch.grain);
  takeRanges(FIRST_WORKSPACE);
  // Any sleeping is left to the host, since a browser's main thread may not sleep.
  for (let round = 0; !spinUntil(Control.Unfinished, true); round++) checkWorkers(round);
}

/** A worker's turn: it computes while there is work, then sleeps until woken. False once the pool has stopped. */
export function work(workspace: usize): bool {
  while (spinUntil(Control.Unclaimed, false)) {
    if (atomic.load<i32>(Control.Unclaimed) < 0) return false;
    takeRanges(workspace);
  }
  atomic.add<i32>(Control.Sleepers, 1);
  memory.atomic.wait32(Control.Unclaimed, 0, -1);
  atomic.sub<i32>(Control.Sleepers, 1);
  return true;
}
