import type { Flags, FlagValues } from "./flags.js";
import type { Session } from "./session.js";

/** What each file in subcommands/ exports as `subcommand`. */
export interface Subcommand<Argument extends string = string, Declared extends Flags = Flags> {
  /** The positional arguments in order, each with a line for --help. */
  readonly arguments: Readonly<Record<Argument, string>>;
  /** The one argument that may be left out, if any. Its value is then "". */
  readonly optional?: NoInfer<Argument>;
  /** The last argument may be given many times. `run` gets all but the first of those as `more`. */
  readonly repeatsLast?: boolean;
  readonly flags: Declared;
  /** Flags of Kaldi's program, as it spells them, that are accepted with any value and have no effect. */
  readonly ignored?: readonly string[];
  /** Example command lines for --help, without the program's and the subcommand's names. */
  readonly examples: readonly string[];
  run(
    args: Readonly<Record<Argument, string>>,
    flags: FlagValues<Declared>,
    session: Session,
    more: readonly string[],
  ): Promise<void>;
}

/** Gives `run` the types of its arguments and flags. */
export function defineSubcommand<Argument extends string, Declared extends Flags>(
  subcommand: Subcommand<Argument, Declared>,
): Subcommand<Argument, Declared> {
  return subcommand;
}
