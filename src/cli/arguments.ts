/**
 * Kaldi's conventions, on top of commander: a bare boolean never takes the next word, names ignore case and may
 * have underscores, and the files named by --config are read first, so that the command line wins.
 */

import { ArgumentError, FormatError } from "../base/errors.js";
import { dashedName, parseOption, readOptionsFile } from "../io/kaldi/options-file.js";
import { checkCommandAllowed } from "../node/files/access.js";
import { parseInput } from "../node/files/input.js";
import { type Commander, Option } from "./commander.js";
import { COMMON_FLAGS, type CommonFlagValues } from "./common-flags.js";
import { explainBadValue, type Flag, type Flags, type FlagValues, stringFlag } from "./flags.js";
import type { Subcommand } from "./subcommand.js";

/** Takes any value, or none. */
const IGNORED: Flag<unknown> = stringFlag("", "bool");

/** The flags of one subcommand, and the values that have been given for them. */
export class FlagSet {
  /** By the name on the command line. */
  readonly #flags = new Map<string, { key: string; flag: Flag<unknown> }>();
  /** The values from the command line. */
  readonly #typed = new Map<string, unknown>();
  readonly #configs: string[] = [];

  constructor({ flags, ignored = [] }: Subcommand) {
    for (const name of ["use-gpu", ...ignored]) this.#flags.set(name, { key: name, flag: IGNORED });
    for (const [key, flag] of Object.entries({ ...flags, ...COMMON_FLAGS })) {
      this.#flags.set(dashedName(key), { key, flag });
    }
  }

  declareIn(commander: Commander): void {
    const ignored: string[] = [];
    for (const [name, { key, flag }] of this.#flags) {
      const option = new Option(`--${name} <${flag.placeholder}>`, flag.help).argParser((text) => {
        const value = flag.parse(text);
        if (value === undefined) throw new ArgumentError(explainBadValue(name, flag, text));
        if (name === "config" && text !== "") this.#configs.push(text);
        this.#typed.set(key, value);
      });
      if (flag.fallback !== undefined && flag.fallback !== "") option.default(flag.fallback, String(flag.fallback));
      // As Kaldi's users write it.
      option.flags = flag.placeholder === "bool" ? `--${name}[=bool]` : `--${name}=<${flag.placeholder}>`;
      commander.addOption(option.hideHelp(flag === IGNORED));
      if (flag === IGNORED) ignored.push(`--${name.replace(/\..*/, ".*")}`);
    }
    const note = `Accepted for Kaldi's scripts, with no effect: ${[...new Set(ignored)].join(", ")}`;
    commander.addHelpText("after", `\n${commander.createHelp().boxWrap(note, 80)}`);
  }

  /** Respells the words after the subcommand's name so that commander reads them as Kaldi would. */
  respell(words: readonly string[]): string[] {
    const end = words.includes("--") ? words.indexOf("--") : words.length;
    return words.map((word, index) => {
      const setting = index < end ? parseOption(word) : undefined;
      if (!setting) return word;
      const isBoolean = this.#flags.get(setting.name)?.flag.placeholder === "bool";
      const value = setting.value ?? (isBoolean ? "true" : undefined);
      return value === undefined || setting.name === "help" ? `--${setting.name}` : `--${setting.name}=${value}`;
    });
  }

  /** The files that --config named. */
  get configs(): readonly string[] {
    return this.#configs;
  }

  /** Call once commander has parsed the command line. */
  async values(): Promise<FlagValues<Flags> & CommonFlagValues> {
    // Kaldi's recipes give no way to add a flag, so the environment can stand in for this one.
    if (!this.#typed.has("allowCommands") && process.env.STRIDEWISE_ALLOW_COMMANDS === "1") {
      this.#typed.set("allowCommands", true);
    }
    const fallbacks = [...this.#flags.values()].map(({ key, flag }) => [key, flag.fallback]);
    const configured: [string, unknown][][] = [];
    for (const path of this.#configs) {
      configured.push(await parseInput({ kind: "file", path }, {}, (bytes) => this.#readConfig(bytes)));
    }
    return Object.fromEntries([...fallbacks, ...configured.flat(), ...this.#typed]);
  }

  #readConfig(bytes: Uint8Array): [string, unknown][] {
    return readOptionsFile(bytes).map(({ name, value: text, line }) => {
      const { key, flag } = this.#flags.get(name) ?? {};
      if (key === undefined || flag === undefined) throw new FormatError(`This subcommand has no --${name}`, { line });
      if (name === "config" || name === "allow-commands") {
        throw new FormatError(`--${name} is only for the command line`, { line });
      }
      if (text === undefined && flag.placeholder !== "bool") throw new FormatError(`--${name} needs a value`, { line });
      const allowCommands = this.#typed.get("allowCommands") === true;
      if (text?.includes("|")) checkCommandAllowed(text, { line }, { allowCommands });
      const value = flag.parse(text ?? "true");
      if (value === undefined) throw new FormatError(explainBadValue(name, flag, text ?? ""), { line });
      return [key, value];
    });
  }
}
