// For `node --import`: prints the process's peak resident memory as it exits.

import { readFileSync, writeSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

function peakKibibytes() {
  // On Linux, maxRSS starts from that of the parent process.
  if (process.platform !== "linux") return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]);
}

if (isMainThread) process.on("exit", () => writeSync(2, `peak bytes: ${1024 * peakKibibytes()}\n`));
