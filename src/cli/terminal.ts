/** Everything that goes to standard error: one line a message, with control characters escaped. */

import { inspect } from "node:util";
import { StridewiseError } from "../base/errors.js";

const PROGRESS_INTERVAL_MS = 100;
const ERASE_LINE = "\r\x1b[K";

/** Control characters, line separators and the marks that reverse the direction of text. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Makes text from a file safe to show. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export class Terminal {
  /** What each message starts with, so that the programs of a pipeline can be told apart. */
  name = "stridewise";
  showsStacks = !["", "0", undefined].includes(process.env.STRIDEWISE_STACK_TRACE);
  #progressShown = false;
  #progressTime = 0;

  say(message: string): void {
    this.clearProgress();
    process.stderr.write(`${this.name}: ${printable(message)}\n`);
  }

  /** An error that the library did not throw on purpose is our fault, and the message says so. */
  fail(error: unknown): void {
    const isExpected = error instanceof StridewiseError;
    const hint = isExpected || this.showsStacks ? "" : " (this is a bug; --stack-trace shows where)";
    this.say(`error: ${isExpected ? error.message : error}${hint}`);
    if (this.showsStacks) process.stderr.write(`${inspect(error).split("\n").map(printable).join("\n")}\n`);
  }

  /** Replaces the previous progress line. Shown only on a terminal. */
  progress(message: string): void {
    if (!process.stderr.isTTY || performance.now() - this.#progressTime < PROGRESS_INTERVAL_MS) return;
    this.#progressTime = performance.now();
    this.#progressShown = true;
    process.stderr.write(ERASE_LINE + printable(message).slice(0, (process.stderr.columns || 80) - 1));
  }

  clearProgress(): void {
    if (this.#progressShown) process.stderr.write(ERASE_LINE);
    this.#progressShown = false;
  }
}
