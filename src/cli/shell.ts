/** The only place that starts a process: for the pipes in specifiers. */

import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { IoError } from "../base/errors.js";
import { ioError, type Shell } from "../node/files/access.js";
import { streamSink } from "../node/files/stream-sink.js";

const BASH = "/bin/bash";

/** The status of a program that died of SIGPIPE because its reader had read enough, as in "sort | head". */
const SIGPIPE_STATUS = 141;

/** Each `|` or `|&` that is not half of `||`. It may still be quoted, or otherwise no pipe. */
const AFTER_BAR = /(?<=(?<!\|)\|&?)(?![|&])/;

/**
 * A bash function that joins the parts of a command again, as `$joined`, with a `cat` in each pipe.
 *
 * When `head` stops reading, programs such as Python and ffmpeg exit as if they had failed. The `cat` between them
 * dies of SIGPIPE, and `pipefail` reports its status since it is further right. If a program fails while its output is
 * still wanted, the `cat` ends normally and the failure is reported.
 *
 * Bash's own parser tells which bars are pipes: those that a subshell may follow, and another bar may not.
 */
const JOIN_WITH_CATS = `
parses() ( eval "if false; then $1"$'\\nfi' ) 2>/dev/null
join_with_cats() {
  local IFS=
  joined=$1
  while shift; (($#)); do
    if ! parses "$joined |$*" && parses "$joined (cat) |$*"; then joined+=" (cat) |"; fi
    joined+=$1
  done
}`;

export const shell: Shell = {
  async *read(command) {
    const { child, failure } = start(command, "read");
    try {
      yield* child.stdout as Readable;
      const error = await failure;
      if (error) throw error;
    } finally {
      // A command whose output is no longer wanted ends at its next write, which need not be waited for.
      child.unref();
    }
  },

  write(command) {
    const { child, failure } = start(command, "write");
    const sink = streamSink(child.stdin as Writable, `to ${JSON.stringify(command)}`);
    // If the command has failed, that says more than the broken pipe that it left.
    const blameCommand = async (error: unknown) => Promise.reject((await failure) ?? error);
    return {
      write: (bytes) => sink.write(bytes).catch(blameCommand),
      async close() {
        await sink.close().catch(blameCommand);
        const error = await failure;
        if (error) throw error;
      },
      abort: sink.abort,
    };
  },
};

/**
 * With bash, a failure anywhere in a pipeline counts. Node joins processes by sockets, which cannot be opened as
 * /dev/stdin or /dev/stdout, so a `cat` stands between to give the command a true pipe.
 */
function start(
  command: string,
  mode: "read" | "write",
): { child: ChildProcess; failure: Promise<IoError | undefined> } {
  const stdio: StdioOptions = mode === "read" ? ["inherit", "pipe", "inherit"] : ["pipe", "inherit", "inherit"];
  const run = mode === "read" ? 'eval "$joined" | cat 2>/dev/null' : 'cat 2>/dev/null | eval "$joined"';
  const script = `${JOIN_WITH_CATS}; join_with_cats "$@"; set --; ${run}`;
  const child = existsSync(BASH)
    ? spawn(BASH, ["--norc", "-o", "pipefail", "-c", script, "bash", ...command.split(AFTER_BAR)], { stdio })
    : spawn(command, { shell: true, stdio });
  const failure = new Promise<IoError | undefined>((resolve) => {
    child.on("error", (cause) => resolve(ioError(`run ${JSON.stringify(command)}`, cause)));
    child.on("exit", (status, signal) => {
      const ending = signal ? `was stopped by ${signal}` : `failed with status ${status}`;
      const succeeded = status === 0 || status === SIGPIPE_STATUS;
      resolve(succeeded ? undefined : new IoError(`The command ${JSON.stringify(command)} ${ending}`));
    });
  });
  return { child, failure };
}
