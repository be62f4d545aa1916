import { quote } from "../../base/describe.js";
import { FormatError } from "../../base/errors.js";
import { numberHint, parseInteger, parseNumber } from "../../io/bytes/decimal.js";
import { MAX_DIMENSION } from "./limits.js";

const MOST_NAMED = 10;

const NAME = /^[A-Za-z_][\w.-]*$/;

/** Whether Kaldi allows this as the name of a node, a component or a setting. */
export function isName(text: string): boolean {
  return NAME.test(text);
}

/** A number that is finite as a float32. */
export function parseReal(text: string): number | undefined {
  const value = parseNumber(text);
  return value !== undefined && Number.isFinite(Math.fround(value)) ? value : undefined;
}

/**
 * One line of a config: a keyword, then `key=value` settings. A value is quoted, or runs up to the next
 * key, spaces and all. A getter without a fallback requires its key.
 */
export class ConfigLine {
  /** Empty if the line starts with a setting. */
  readonly keyword: string;
  readonly #values = new Map<string, string>();
  readonly #used = new Set<string>();

  constructor(text: string) {
    const words = text.trim();
    const first = words.split(/\s/, 1)[0];
    this.keyword = first.includes("=") ? "" : first;
    let rest = words.slice(this.keyword.length).trimStart();
    while (rest !== "") {
      const equals = rest.indexOf("=");
      const key = rest.slice(0, Math.max(equals, 0));
      if (!isName(key)) throw new FormatError(`Expected key=value, with no space before "=", at ${quote(rest)}`);
      const [value, after] = splitValue(rest.slice(equals + 1));
      // Generated configs do repeat settings. Kaldi takes the first, which is harmless only if they agree.
      if ((this.#values.get(key) ?? value) !== value) throw new FormatError(`${key} is given two different values`);
      this.#values.set(key, value);
      rest = after.trimStart();
    }
  }

  has(key: string): boolean {
    return this.#values.has(key);
  }

  string(key: string, fallback?: string): string {
    return this.#get(key, fallback, "text", (text) => text);
  }

  /** The setting `name`, which every line has. */
  name(): string {
    const expected = 'letters, digits, "_", "-" and ".", starting with a letter or "_"';
    return this.#get("name", undefined, expected, (text) => (isName(text) ? text : undefined));
  }

  integer(key: string, fallback?: number): number {
    return this.#get(key, fallback, "an integer", parseInteger);
  }

  /** An integer from 1 to `MAX_DIMENSION`. */
  dimension(key: string, fallback?: number): number {
    const value = this.integer(key, fallback);
    if (value > 0 && value <= MAX_DIMENSION) return value;
    throw new FormatError(`${key} must be from 1 to ${MAX_DIMENSION}, not ${value}`);
  }

  /** Rounded to float32, as a model file will hold it. */
  float(key: string, fallback?: number): number {
    return Math.fround(this.#get(key, fallback, "a number", parseReal));
  }

  boolean(key: string, fallback?: boolean): boolean {
    const parse = (text: string) => (/^(t|true|f|false)$/i.test(text) ? /^t/i.test(text) : undefined);
    return this.#get(key, fallback, "true or false", parse);
  }

  /** A list such as `-1,0,1`. */
  integers(key: string, fallback?: Int32Array): Int32Array {
    return this.#get(key, fallback, "a list of integers", (text) => {
      const values = text.split(/[,:]/).flatMap((item) => (item.trim() === "" ? [] : [parseInteger(item.trim())]));
      return values.every((value) => value !== undefined) ? Int32Array.from(values) : undefined;
    });
  }

  /** Refuses the settings that no getter has asked for, which are most likely misspelt. */
  finish(): void {
    const unused = [...this.#values.keys()].filter((key) => !this.#used.has(key));
    if (unused.length === 0) return;
    const more = unused.length > MOST_NAMED ? ` and ${unused.length - MOST_NAMED} more` : "";
    throw new FormatError(`Unknown or inapplicable settings: ${unused.slice(0, MOST_NAMED).join(", ")}${more}`);
  }

  #get<T>(key: string, fallback: T | undefined, expected: string, parse: (text: string) => T | undefined): T {
    const text = this.#values.get(key);
    if (text === undefined) {
      if (fallback === undefined) throw new FormatError(`${key}= is missing`);
      return fallback;
    }
    this.#used.add(key);
    const value = parse(text);
    if (value !== undefined) return value;
    throw new FormatError(`${key} must be ${expected}, not ${quote(text)}${numberHint(text)}`);
  }
}

/** The value at the start of `text`, and what follows it. */
function splitValue(text: string): [value: string, rest: string] {
  if (text[0] === "'" || text[0] === '"') {
    const close = text.indexOf(text[0], 1);
    if (close < 0) throw new FormatError(`The quote is not closed in ${quote(text)}`);
    return [text.slice(1, close), text.slice(close + 1)];
  }
  const nextKey = text.search(/\s[^\s=]*=/);
  return nextKey < 0 ? [text.trim(), ""] : [text.slice(0, nextKey).trim(), text.slice(nextKey)];
}
