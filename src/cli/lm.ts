/** What the `lm` subcommands share. */

import { FormatError } from "../base/errors.js";
import { readText } from "../io/bytes/source.js";
import { readCheckpoint } from "../nnet/train/checkpoint.js";
import { LanguageModel } from "../nnet/train/lm/model.js";
import { parseInput } from "../node/files/input.js";
import { parseInputName } from "../node/files/specifier.js";
import type { Engine } from "../tensor/engine.js";
import type { Session } from "./session.js";

const BAR_WIDTH = 20;

export const MODEL_ARGUMENT = "a language model, from lm train";

/** Decoded here, so that a fault is reported with the file's name and before any work. */
export function readCorpus(name: string, { access }: Session): Promise<string> {
  return parseInput(parseInputName(name), access, (bytes) => {
    const text = readText(bytes);
    if (text.trim() === "") throw new FormatError("The text is empty");
    return text;
  });
}

export function readLanguageModel(name: string, engine: Engine, { access }: Session): Promise<LanguageModel> {
  return parseInput(parseInputName(name), access, (bytes) => new LanguageModel(engine, readCheckpoint(bytes)));
}

export function progressBar(fraction: number): string {
  const bar = "#".repeat(Math.floor(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, "-");
  return `[${bar}] ${Math.floor(100 * fraction)}%`;
}
