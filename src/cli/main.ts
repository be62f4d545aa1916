#!/usr/bin/env node

/** The process: its signals and its exit status. */

import { isClosedPipe } from "../node/access.js";
import { CommanderError } from "./commander.js";
import { runProgram } from "./program.js";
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
// Commander prints help without listening for errors, so a closed pipe can end up here.
process.on("uncaughtException", (error) => process.exit(isClosedPipe(error) ? 0 : report(error)));
// A job must not be lost because nobody is reading its log.
process.stderr.on("error", () => {});

try {
  await runProgram(process.argv.slice(2), terminal, interruption.signal);
} catch (error) {
  process.exitCode = report(error);
}

/** Says what went wrong, if anything did, and gives the exit status. */
function report(error: unknown): number {
  terminal.clearProgress();
  if (error instanceof CommanderError) {
    const hasPrinted = error.exitCode === 0 || error.code === "commander.help";
    if (!hasPrinted) terminal.say(`${error.message.replace(/\n(?=\(Did you mean)/, " ")}; see --help`);
    return error.exitCode;
  }
  terminal.fail(error);
  return 1;
}
