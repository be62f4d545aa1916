import { ArgumentError } from "../base/errors.js";
import { locate } from "../base/locate.js";
import { createYield } from "../base/yield.js";
import type { Entry } from "../io/kaldi/archive.js";
import { type Codec, codecs } from "../io/kaldi/codec.js";
import { type AccessOptions, GUARD } from "../node/files/access.js";
import { FileGuard } from "../node/files/file-guard.js";
import { writeOutput } from "../node/files/output.js";
import { openTableReader } from "../node/tables/table-reader.js";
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

/** What a running subcommand is given: access to files and the terminal, and a list of things to release at its end. */
export class Session {
  /** The options for every call that opens a file. */
  readonly access: AccessOptions;
  /** Refuses an output that is also an input. It is told of every file that is opened with `access`. */
  readonly guard = new FileGuard();
  /** To await in long loops, so that signals are handled. */
  readonly yieldIfDue = createYield();
  readonly #terminal: Terminal;
  readonly #verbose: number;
  readonly #releases: (() => unknown)[] = [];
  /** Entries that the "p" option of a specifier has skipped since `mapEntries` last counted its failures. */
  #unreadable = 0;
  #summary: string | undefined;
  /** Half a line has been printed on the terminal, which a progress line would erase. */
  #isMidLine = false;

  constructor(terminal: Terminal, { allowCommands, verbose }: CommonFlagValues, signal: AbortSignal) {
    this.#terminal = terminal;
    this.#verbose = verbose;
    const onWarning = (message: string) => {
      this.#unreadable++;
      this.warn(message);
    };
    this.access = { shell, allowCommands, signal, onWarning, [GUARD]: this.guard };
  }

  warn(message: string): void {
    this.#terminal.say(`warning: ${message}`);
  }

  say(message: string): void {
    this.#terminal.say(message);
  }

  /** Replaces the previous progress line. Shown only on a terminal. */
  progress(message: string): void {
    if (!this.#isMidLine) this.#terminal.progress(message);
  }

  /** Shown only with --verbose. */
  note(message: string): void {
    if (this.#verbose > 0) this.#terminal.say(message);
  }

  /** Writes to standard output. Of control characters, only line feeds and tabs get through. */
  print(text: string): Promise<void> {
    if (process.stdout.isTTY) this.#terminal.clearProgress();
    this.#isMidLine = process.stdout.isTTY && !text.endsWith("\n");
    return writeOutput("-", text.replace(/[^\n\t]+/g, printable), this.access);
  }

  /** Calls `release` when the subcommand ends, however it ends. The last to be deferred goes first. */
  defer(release: () => unknown): void {
    this.#releases.unshift(release);
  }

  /**
   * Gives a function that finds an utterance's value in a table, or with `utt2spk` its speaker's.
   * `what` names the value in the Skip for an utterance that has none.
   */
  async openLookup<Value>(
    specifier: string,
    codec: Codec<Value>,
    what: string,
    utt2spk = "",
  ): Promise<(utterance: string) => Promise<Value | Skip>> {
    const table = await openTableReader(specifier, codec, this.access);
    this.defer(table.close);
    if (!utt2spk) return async (utterance) => (await table.get(utterance)) ?? new Skip(`it has no ${what}`);
    const speakerOf = await this.openLookup(utt2spk, codecs.token, "speaker");
    return async (utterance) => {
      const speaker = await speakerOf(utterance);
      if (speaker instanceof Skip) throw new ArgumentError(`${utt2spk} gives no speaker for this utterance`);
      return (await table.get(speaker)) ?? new Skip(`its speaker ${JSON.stringify(speaker)} has no ${what}`);
    };
  }

  /**
   * The main loop of Kaldi's programs: transforms each entry, warns of those that are skipped and counts them,
   * and fails if none was done. Open every output before taking the first result, as `writeTable` does.
   */
  async *mapEntries<In, Out>(
    entries: AsyncIterable<Entry<In>> | Iterable<Entry<In>>,
    transform: (value: In, key: string) => Promise<Out | Skip> | Out | Skip,
  ): AsyncGenerator<Entry<Out>> {
    this.guard.allOutputsAreOpen();
    let done = 0;
    let failed = 0;
    // A lookup that fails in `transform` is counted as its Skip, so only warnings from `entries` count here.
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
        if (this.#verbose > 0) this.say(`Done ${JSON.stringify(key)}`);
      }
      await this.yieldIfDue();
    }
    failed += this.#unreadable;
    if (done + failed === 0) throw new ArgumentError("The input has no entries, so nothing was written");
    this.#summary = `Done ${done} ${done === 1 ? "utterance" : "utterances"}, failed for ${failed}`;
    if (done === 0) throw new ArgumentError(`${this.#summary}, so nothing was written`);
  }

  /** Runs the subcommand, releases what it deferred, and if all went well says how much was done. */
  async run(subcommand: () => Promise<void>): Promise<void> {
    await subcommand().finally(async () => {
      for (const release of this.#releases) await release();
    });
    if (this.#summary) this.#terminal.say(this.#summary);
  }
}
