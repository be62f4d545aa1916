import { booleanFlag, type Flags, type FlagValues, integerFlag, stringFlag } from "./flags.js";
import type { Session } from "./session.js";

/** What each file in commands/ exports as `command`. */
export interface Command<Argument extends string = string, Declared extends Flags = Flags> {
  /** The positional arguments in order, each with a line for --help. All are required. */
  readonly arguments: Readonly<Record<Argument, string>>;
  readonly flags: Declared;
  /** Flags of Kaldi's program, as it spells them, that are accepted with any value and have no effect. */
  readonly ignored?: readonly string[];
  /** Command lines for --help, without the program's and the command's names. */
  readonly examples: readonly string[];
  run(args: Readonly<Record<Argument, string>>, flags: FlagValues<Declared>, session: Session): Promise<void>;
}

/** Gives `run` the types of its arguments and flags. */
export function defineCommand<Argument extends string, Declared extends Flags>(
  command: Command<Argument, Declared>,
): Command<Argument, Declared> {
  return command;
}

/** The flags that every command has. */
export const COMMON_FLAGS = {
  config: stringFlag("read flags from a file of --name=value lines; may be repeated; the command line wins", "file"),
  allowCommands: booleanFlag('run commands found inside files, such as "sox a.flac -t wav - |" in a script'),
  verbose: integerFlag("from 1 up, report each entry", 0),
  printArgs: booleanFlag("print the command line to standard error"),
  stackTrace: booleanFlag("show where an error arose; also set by STRIDEWISE_STACK_TRACE=1"),
};

export type CommonFlagValues = FlagValues<typeof COMMON_FLAGS>;
