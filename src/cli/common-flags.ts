import { booleanFlag, type FlagValues, integerFlag, stringFlag } from "./flags.js";

/** The flags that every subcommand has. */
export const COMMON_FLAGS = {
  config: stringFlag("read flags from a file of --name=value lines; may be repeated; the command line wins", "file"),
  allowCommands: booleanFlag(
    'run commands found inside files, such as "sox a.flac -t wav - |" in a script; also set by STRIDEWISE_ALLOW_COMMANDS=1',
  ),
  verbose: integerFlag("from 1 up, report each entry", 0),
  printArgs: booleanFlag("print the command line to standard error"),
  stackTrace: booleanFlag("show where an error arose; also set by STRIDEWISE_STACK_TRACE=1"),
};

export type CommonFlagValues = FlagValues<typeof COMMON_FLAGS>;
