import { ArgumentError } from "../base/errors.js";
import { locate } from "../base/locate.js";
import { createYield } from "../base/yield.js";
import type { Entry } from "../io/archive.js";
import { type AccessOptions, isClosedPipe } from "../node/access.js";
import { writeOutput } from "../node/output.js";
import type { CommonFlagValues } from "./common-flags.js";
import { shell } from "./shell.js";
import { printable, type Terminal } from "./terminal.js";

/** What to return for an entry that Kaldi would pass over with a warning. */
export class Skip {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

/** What a running command is given: access to files and the terminal, and a place for what must be released. */
export class Session {
  /** The options for every call that opens a file. */
  readonly access: AccessOptions;
  readonly #terminal: Terminal;
  readonly #verbose: number;
  readonly #releases: (() => unknown)[] = [];
  /** How many entries the "p" option of a specifier has passed over, and `mapEntries` has yet to count. */
  #unreadable = 0;
  #summary: string | undefined;

  constructor(terminal: Terminal, { allowCommands, verbose }: CommonFlagValues, signal: AbortSignal) {
    this.#terminal = terminal;
    this.#verbose = verbose;
    const onWarning = (message: string) => {
      this.#unreadable++;
      this.warn(message);
    };
    this.access = { shell, allowCommands, signal, onWarning };
  }

  warn(message: string): void {
    this.#terminal.say(`warning: ${message}`);
  }

  say(message: string): void {
    this.#terminal.say(message);
  }

  /** Replaces the last such line, and only on a terminal. */
  progress(message: string): void {
    this.#terminal.progress(message);
  }

  /** Shown only with --verbose. */
  note(message: string): void {
    if (this.#verbose > 0) this.#terminal.say(message);
  }

  /** Writes to standard output. Of control characters, only line feeds and tabs get through. */
  print(text: string): Promise<void> {
    return writeOutput("-", text.replace(/[^\n\t]+/g, printable));
  }

  /** Calls `release` when the command ends, however it ends. The last to be deferred goes first. */
  defer(release: () => unknown): void {
    this.#releases.unshift(release);
  }

  /**
   * The main loop of Kaldi's programs: transforms each entry, warns of those that are skipped and counts them,
   * and fails if none was done. Give the result to `writeTable`.
   */
  async *mapEntries<In, Out>(
    entries: AsyncIterable<Entry<In>> | Iterable<Entry<In>>,
    transform: (value: In, key: string) => Promise<Out | Skip> | Out | Skip,
  ): AsyncGenerator<Entry<Out>> {
    let done = 0;
    let failed = 0;
    const yieldIfDue = createYield();
    // What the transform cannot look up becomes a Skip, so only the faults of `entries` itself are added.
    this.#unreadable = 0;
    for await (const [key, value] of entries) {
      failed += this.#unreadable;
      this.#terminal.progress(`${done} done, ${failed} failed, now at ${key}`);
      let result: Out | Skip;
      try {
        result = await transform(value, key);
      } catch (error) {
        throw locate(error, { key });
      }
      this.#unreadable = 0;
      if (result instanceof Skip) {
        failed++;
        this.warn(`Skipping ${JSON.stringify(key)}: ${result.reason}`);
      } else {
        done++;
        yield [key, result];
        this.note(`Done ${JSON.stringify(key)}`);
      }
      await yieldIfDue();
    }
    failed += this.#unreadable;
    if (done + failed === 0) throw new ArgumentError("The input has no entries, so nothing was written");
    this.#summary = `Done ${done} ${done === 1 ? "utterance" : "utterances"}, failed for ${failed}`;
    if (done === 0) throw new ArgumentError(`${this.#summary}, so nothing was written`);
  }

  /** Runs the command, releases what it deferred, and if all went well says how much was done. */
  async run(command: () => Promise<void>): Promise<void> {
    try {
      await command().finally(async () => {
        for (const release of this.#releases) await release();
      });
      if (this.#summary) this.#terminal.say(this.#summary);
    } catch (error) {
      // Whoever reads our output has all that they want.
      if (!isClosedPipe(error)) throw error;
    }
  }
}
