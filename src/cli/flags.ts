/** The kinds of flag. A subcommand lists its flags under camel-case names, and gets their values under the same names. */

import { numberHint, parseInteger, parseNumber } from "../io/bytes/decimal.js";
import { parseBoolean } from "../io/kaldi/options-file.js";

export interface Flag<Value> {
  /** One line for --help. */
  readonly help: string;
  /** The default. */
  readonly fallback: Value;
  /** Stands for the value in --help. A flag whose placeholder is "bool" may be given bare. */
  readonly placeholder: string;
  /** Completes "must be …". */
  readonly expected: string;
  /** Undefined if the text is not such a value. */
  parse(text: string): Value | undefined;
}

export type Flags = Readonly<Record<string, Flag<unknown>>>;

export type FlagValues<Declared extends Flags> = { readonly [Name in keyof Declared]: Declared[Name]["fallback"] };

export function booleanFlag(help: string, fallback = false): Flag<boolean> {
  return { help, fallback, placeholder: "bool", expected: "true or false", parse: parseBoolean };
}

/** Undefined unless it is given, so that the output's name can decide. */
export function binaryFlag(what: string): Flag<boolean | undefined> {
  return {
    ...booleanFlag(`write ${what} in binary (default: true, unless its name ends in .txt)`),
    fallback: undefined,
  };
}

export function integerFlag<Fallback extends number | undefined>(
  help: string,
  fallback: Fallback,
  { min = -Infinity, max = Infinity } = {},
): Flag<number | Fallback> {
  const bounds = min === -Infinity ? "" : ` from ${min} ${max === Infinity ? "up" : `to ${max}`}`;
  return {
    help,
    fallback,
    placeholder: "n",
    expected: `a whole number${bounds}`,
    parse(text) {
      const value = parseInteger(text);
      return value !== undefined && value >= min && value <= max ? value : undefined;
    },
  };
}

export function numberFlag(help: string, fallback: number): Flag<number> {
  return {
    help,
    fallback,
    placeholder: "x",
    expected: "a number",
    parse: (text) => (Number.isFinite(parseNumber(text)) ? parseNumber(text) : undefined),
  };
}

/** Kaldi's scripts pass an empty value to mean that the flag is not set. */
export function stringFlag(help: string, placeholder: string, fallback = ""): Flag<string> {
  return { help, fallback, placeholder, expected: "text", parse: (text) => text };
}

export function choiceFlag<const Choice extends string, Fallback extends Choice | undefined>(
  help: string,
  choices: readonly Choice[],
  fallback: Fallback,
): Flag<Choice | Fallback> {
  return {
    help,
    fallback,
    placeholder: choices.join("|"),
    expected: `one of ${choices.join(", ")}`,
    parse: (text) => choices.find((choice) => choice === text),
  };
}

export function explainBadValue(name: string, flag: Flag<unknown>, text: string): string {
  const hint = flag.placeholder === "x" ? numberHint(text) : "";
  return `--${name} must be ${flag.expected}, not ${JSON.stringify(text)}${hint}`;
}
