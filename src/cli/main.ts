#!/usr/bin/env node

/** The command line's entry point: handles signals and sets the exit status. */

import { isClosedPipe } from "../node/files/access.js";
import { CommanderError } from "./commander.js";
import { runProgram } from "./program.js";
import { needsRestart, restart } from "./restart.js";
import { Terminal } from "./terminal.js";

const terminal = new Terminal();
const interruption = new AbortController();

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.once(signal, () => {
    interruption.abort();
    terminal.clearProgress();
    // Dying of the signal, and not exiting, is what makes a calling script stop too.
    process.kill(process.pid, signal);
  });
}
process.on("exit", () => interruption.abort());
process.on("uncaughtException", (error) => process.exit(report(error)));
// A job must not be lost because nobody is reading its log.
process.stderr.on("error", () => {});

try {
  if (needsRestart()) await restart(interruption.signal);
  else await runProgram(process.argv.slice(2), terminal, interruption.signal);
} catch (error) {
  process.exitCode = report(error);
}

/** Says what went wrong, if anything did, and gives the exit status. */
function report(error: unknown): number {
  terminal.clearProgress();
  // The reader of our output, such as `head`, has all that it wants.
  if (isClosedPipe(error)) return 0;
  if (error instanceof CommanderError) {
    const hasPrinted = error.exitCode === 0 || error.code === "commander.help";
    if (!hasPrinted) terminal.say(`${error.message.replace(/\n(?=\(Did you mean)/, " ")}; see --help`);
    return error.exitCode;
  }
  terminal.fail(error);
  return 1;
}
