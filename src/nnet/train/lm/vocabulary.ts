import { LimitError } from "../../../base/errors.js";
import { type FileContents, readText } from "../../../io/bytes/source.js";

/** What a language model's tokens are: words, separated by white space, or characters, which are Unicode code points. */
export type TextUnit = "word" | "character";

export const TEXT_UNITS = ["word", "character"] as const;

const END_OF_LINE = "<eos>";
const UNKNOWN = "<unk>";

/** Every vocabulary starts with these two. */
export const END_OF_LINE_NUMBER = 0;
export const UNKNOWN_NUMBER = 1;

/** With the default settings, a step then has 800 MB of scores, and as much again for their derivative. */
export const MAX_VOCABULARY = 500_000;

/** The tokens of a text. Each line ends in `<eos>`, the last one too. */
export function* tokenize(contents: FileContents, unit: TextUnit): Generator<string> {
  const lines = readText(contents).normalize().split("\n");
  if (lines.at(-1) === "") lines.pop();
  for (const line of lines) {
    yield* unit === "word" ? (line.match(/\S+/g) ?? []) : line;
    yield END_OF_LINE;
  }
}

export class Vocabulary {
  readonly unit: TextUnit;
  /** By number. */
  readonly tokens: readonly string[];
  readonly #numbers: ReadonlyMap<string, number>;

  /** Numbers the tokens in order of first appearance, after `<eos>` and `<unk>`. */
  constructor(unit: TextUnit, tokens: Iterable<string>) {
    const numbers = new Map([END_OF_LINE, UNKNOWN].map((token, number) => [token, number]));
    for (const token of tokens) {
      if (!numbers.has(token)) numbers.set(token, numbers.size);
      if (numbers.size > MAX_VOCABULARY) {
        throw new LimitError(
          `The text has over ${MAX_VOCABULARY} different words: replace the rare ones by ${UNKNOWN}`,
        );
      }
    }
    this.unit = unit;
    this.tokens = [...numbers.keys()];
    this.#numbers = numbers;
  }

  /** A token that it does not have gets the number of `<unk>`. */
  encode(contents: FileContents): Int32Array {
    // Counted first, since a long text has more tokens than a plain array can hold.
    let length = 0;
    for (const _ of tokenize(contents, this.unit)) length++;
    const numbers = new Int32Array(length);
    let at = 0;
    for (const token of tokenize(contents, this.unit)) numbers[at++] = this.#numbers.get(token) ?? UNKNOWN_NUMBER;
    return numbers;
  }

  decode(numbers: readonly number[]): string {
    const tokens = numbers.map((number) => (this.tokens[number] === END_OF_LINE ? "\n" : this.tokens[number]));
    return this.unit === "word" ? tokens.join(" ").replace(/ ?\n ?/g, "\n") : tokens.join("");
  }
}
