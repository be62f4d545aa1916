/** A language model is stored as a checkpoint. This is what its metadata holds, which has a version of its own. */

import { describe } from "../../../base/describe.js";
import { ArgumentError, FormatError, WrongFormatError } from "../../../base/errors.js";
import { crc32 } from "../../../io/bytes/crc32.js";
import { nodeDim } from "../../model/dimensions.js";
import { FEATURES, OUTPUT } from "../../model/network.js";
import { type Checkpoint, checkIsCheckpoint, checkVersion } from "../checkpoint.js";
import type { LanguageModelSettings } from "./settings.js";
import { TEXT_UNITS, type TextUnit, UNKNOWN_NUMBER, Vocabulary } from "./vocabulary.js";

const VERSION = 2;

export interface Metadata {
  readonly languageModelVersion: number;
  readonly unit: TextUnit;
  /** The vocabulary, by token number. */
  readonly tokens: readonly string[];
  readonly settings: Required<LanguageModelSettings>;
  /** Of the training text as token numbers. */
  readonly textChecksum: number;
  /** The sum of the losses of the latest epoch's steps, each weighted by its batch's share of a full one. */
  readonly epochLoss: number;
  /** Whether the training text has `<unk>`. Version 1 does not say. */
  readonly learnsUnknown?: boolean;
  /** How many of the first steps were taken under version 1, whose batches differ. Version 1 does not say. */
  readonly version1Steps?: number;
}

/** The metadata of a run on `corpus`, the text as token numbers, before its first step. */
export function newMetadata(
  { unit, tokens }: Vocabulary,
  settings: Required<LanguageModelSettings>,
  corpus: Int32Array,
): Required<Metadata> {
  const textChecksum = crc32(new Uint8Array(corpus.buffer, corpus.byteOffset, corpus.byteLength));
  const learnsUnknown = corpus.includes(UNKNOWN_NUMBER);
  return {
    languageModelVersion: VERSION,
    unit,
    tokens,
    settings,
    textChecksum,
    epochLoss: 0,
    learnsUnknown,
    version1Steps: 0,
  };
}

export function vocabularyOf(checkpoint: Checkpoint): Vocabulary {
  checkIsCheckpoint(checkpoint);
  const { languageModelVersion, unit, tokens } = (checkpoint.metadata ?? {}) as Partial<Metadata>;
  if (languageModelVersion === undefined) {
    throw new WrongFormatError("Expected a language model, but this is a checkpoint of another kind of run");
  }
  checkVersion("language model", languageModelVersion, VERSION);
  if (!unit || !TEXT_UNITS.includes(unit) || !Array.isArray(tokens) || tokens.some((it) => typeof it !== "string")) {
    throw new FormatError("The language model's vocabulary is malformed");
  }
  const vocabulary = new Vocabulary(unit, tokens);
  const { length } = vocabulary.tokens;
  if ([FEATURES, OUTPUT].some((node) => nodeDim(checkpoint.network, node) !== length)) {
    throw new FormatError(`The language model's network does not fit its vocabulary of ${length} tokens`);
  }
  return vocabulary;
}

/** `run` with the checkpoint's progress. Refuses a checkpoint of another text or other settings. */
export function resumeRun(checkpoint: Checkpoint, run: Required<Metadata>): Required<Metadata> {
  const { tokens } = vocabularyOf(checkpoint);
  const saved = checkpoint.metadata as Metadata;
  const { epochLoss, version1Steps = checkpoint.steps } = saved;
  if (!saved.settings || !Number.isFinite(epochLoss + version1Steps))
    throw new FormatError("The checkpoint records no run");
  for (const [name, value] of Object.entries(run.settings)) {
    const before = saved.settings[name as keyof LanguageModelSettings];
    if (before === value) continue;
    throw new ArgumentError(`The run to resume has ${name} ${describe(before)}, not ${describe(value)}`);
  }
  if (saved.textChecksum !== run.textChecksum || tokens.some((token, i) => token !== run.tokens[i])) {
    throw new ArgumentError("The run to resume was on another text");
  }
  return { ...run, epochLoss, version1Steps };
}
