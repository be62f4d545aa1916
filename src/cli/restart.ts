/** Under `ulimit -v`, wasm needs a flag that Node takes only at its start. So the program starts Node again. */

import { once } from "node:events";
import { existsSync } from "node:fs";
import { freeAddressSpace, SMALL_RESERVATION_FLAG } from "../node/limits.js";

/** Node's usual reservation for a wasm memory, and room for all else. */
const AMPLE_BYTES = 16 * 2 ** 30;

export function needsRestart(): boolean {
  return (
    freeAddressSpace() < AMPLE_BYTES &&
    !process.execArgv.includes(SMALL_RESERVATION_FLAG) &&
    process.allowedNodeEnvironmentFlags.has(SMALL_RESERVATION_FLAG)
  );
}

/** Runs this same command line in a child process, and ends as that does. */
export async function restart(interruption: AbortSignal): Promise<void> {
  const { spawn } = await import("node:child_process");
  // Node closes the low descriptors in a child, and a shell's <(…) or 3<file may have put a file on one.
  const named = process.argv.flatMap((arg) => Array.from(arg.matchAll(/\/fd\/(\d\d?)\b/g), ([, fd]) => Number(fd)));
  const kept = [0, 1, 2, ...named.filter((fd) => existsSync(`/dev/fd/${fd}`))];
  const stdio = Array.from({ length: Math.max(...kept) + 1 }, (_, fd) => (kept.includes(fd) ? fd : "ignore"));
  const args = [SMALL_RESERVATION_FLAG, ...process.execArgv, ...process.argv.slice(1)];
  const [status, signal] = await once(spawn(process.execPath, args, { stdio, signal: interruption }), "exit");
  if (signal) process.kill(process.pid, signal);
  process.exitCode = status ?? 1;
}
