/** Kaldi's .conf files, as options. */

import { quote } from "../../base/describe.js";
import { FormatError } from "../../base/errors.js";
import { numberHint, parseNumber } from "../../io/bytes/decimal.js";
import type { FileContents } from "../../io/bytes/source.js";
import { parseBoolean, readOptionsFile } from "../../io/kaldi/options-file.js";
import {
  FBANK_RULES,
  type FbankOptions,
  MFCC_RULES,
  type MfccOptions,
  type OptionRule,
  type OptionRules,
  type OptionValue,
  VAD_RULES,
  type VadOptions,
} from "./options.js";

/** Flags of Kaldi's feature programs that change no number. */
export const INERT_FEATURE_FLAGS = ["debug-mel", "max-feature-vectors"];

const LOGGING_FLAGS = ["verbose", "print-args"];

/** The options in a file such as mfcc.conf. A string is the text itself. A `FormatError` names the line at fault. */
export function parseMfccConfig(contents: FileContents): MfccOptions {
  return parseConfig(contents, "MFCC", MFCC_RULES, INERT_FEATURE_FLAGS);
}

/** The options in a file such as fbank.conf. A string is the text itself. A `FormatError` names the line at fault. */
export function parseFbankConfig(contents: FileContents): FbankOptions {
  return parseConfig(contents, "filterbank features", FBANK_RULES, INERT_FEATURE_FLAGS);
}

/** The options in a file such as vad.conf. A string is the text itself. A `FormatError` names the line at fault. */
export function parseVadConfig(contents: FileContents): VadOptions {
  return parseConfig(contents, "voice detection", VAD_RULES, ["omit-unvoiced-utts"]);
}

/** The value that a flag's text stands for, or undefined if the rule does not take it. */
export function parseValue<Value extends OptionValue>(rule: OptionRule<Value>, text: string): Value | undefined {
  const type = typeof rule.fallback;
  const value = type === "boolean" ? parseBoolean(text) : type === "number" ? parseNumber(text) : text;
  return rule.accepts(value) ? (value as Value) : undefined;
}

export function parseConfig<Options>(
  contents: FileContents,
  subject: string,
  rules: OptionRules<Options>,
  inert: readonly string[],
): Options {
  const known = new Map(Object.entries<OptionRule>(rules));
  const settings = readOptionsFile(contents).filter(({ name }) => ![...inert, ...LOGGING_FLAGS].includes(name));
  const entries = settings.map(({ name, value: text, line }) => {
    const key = name.replace(/-([a-z])/g, (_, letter) => letter.toUpperCase());
    const rule = known.get(key);
    if (!rule) throw new FormatError(`${quote(`--${name}`)} is not an option of ${subject}`, { line });
    if (text === undefined && typeof rule.fallback !== "boolean") {
      throw new FormatError(`--${name} needs a value`, { line });
    }
    const value = parseValue(rule, text ?? "true");
    if (value !== undefined) return [key, value];
    const found = `${quote(text ?? "")}${numberHint(text ?? "")}`;
    throw new FormatError(`--${name} must be ${rule.expected}, not ${found}`, { line });
  });
  return Object.fromEntries(entries);
}
