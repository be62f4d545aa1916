/** The options and error messages that reading and writing share. */

import { getSystemErrorMap } from "node:util";
import { checkFlag } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { FormatError, IoError, LimitError, UnsupportedError } from "../../base/errors.js";
import { type InputLocation, withLocation } from "../../base/input-location.js";
import { locate } from "../../base/locate.js";
import type { FileGuard } from "./file-guard.js";

/** Somewhere to write. Exactly one of `close` and `abort` takes effect. */
export interface Sink {
  /** Resolves when the sink is ready for more. */
  write(bytes: Uint8Array): Promise<void>;
  /** Resolves once everything written has arrived. */
  close(): Promise<void>;
  /** Gives up, without waiting for what has been written. */
  abort(): void;
}

/** Runs the commands in specifiers. The library never starts a process, so without a shell they are refused. */
export interface Shell {
  /** The command's output. If the command fails, the iteration must throw. */
  read(command: string): AsyncIterable<Uint8Array>;
  /** The command's input. If the command fails, `close` must reject. */
  write(command: string): Sink;
}

/** The key of an option that only the command line sets, so that the library's messages do not list it. */
export const GUARD = Symbol("guard");

/** Options of everything that opens a file. */
export interface AccessOptions {
  /** Runs commands such as `gunzip -c a.gz |`. Without it they are an `UnsupportedError`. */
  readonly shell?: Shell;
  /** Whether the shell may also run commands that are found inside scripts. False by default. */
  readonly allowCommands?: boolean;
  /** Told of each fault that the `p` option of a specifier passes over. */
  readonly onWarning?: (message: string) => void;
  /** Aborting removes unfinished output files at once, so it can be done just before the process ends. */
  readonly signal?: AbortSignal;
  /** @internal Told of every input and output before it is opened. */
  readonly [GUARD]?: FileGuard;
}

export const ACCESS_OPTIONS = ["shell", "allowCommands", "onWarning", "signal"] as const;

export function shellFor(command: string, { shell }: AccessOptions): Shell {
  if (shell) return shell;
  throw new UnsupportedError(`The library starts no process: to run ${quote(command)}, pass a shell in the options`);
}

export function checkCommandAllowed(command: string, place: InputLocation, { allowCommands }: AccessOptions): void {
  // Only true will do: "false", as from an environment variable, must not count as permission.
  if (checkFlag("allowCommands", allowCommands)) return;
  const rule = "commands inside files run only with --allow-commands, STRIDEWISE_ALLOW_COMMANDS=1 or allowCommands";
  throw new UnsupportedError(withLocation(`${quote(command)} is a command, and ${rule}`, place));
}

/** Turns an error of the system into an IoError. `action` completes "Cannot …". */
export function ioError(action: string, cause: unknown): IoError {
  const { errno, message } = cause as NodeJS.ErrnoException;
  return new IoError(`Cannot ${action}: ${getSystemErrorMap().get(errno ?? 0)?.[1] ?? message}`, { cause });
}

/** Whether a write failed because its reader had gone. A socket, as between two Node processes, gives ECONNRESET. */
export function isClosedPipe(error: unknown): boolean {
  const cause = (error instanceof IoError ? error.cause : error) as NodeJS.ErrnoException | undefined;
  return cause?.syscall === "write" && (cause.code === "EPIPE" || cause.code === "ECONNRESET");
}

/** Adds the file's name to an error about the file's contents. An IoError has it already. */
export function inFile(error: unknown, file: string): unknown {
  return error instanceof IoError ? error : locate(error, { file });
}

/** Whether an error is the data's fault and not the caller's, so that the "p" option of a specifier may skip it. */
export function isDataFault(error: unknown): error is Error {
  return error instanceof FormatError || error instanceof IoError || error instanceof LimitError;
}
