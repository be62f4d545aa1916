/** The outside corpus of read English, and our words for it. */

import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { wordsByKey } from "../../bench/harness/words.js";
import { CLI } from "./cli.js";

export const FOLDER = "../shared/outside/speech/librispeech";

const lines = readFileSync(`${FOLDER}/text`, "utf8").trim().split("\n");

/** What was said in each recording. */
export const SAID = new Map(
  lines.map((line) => line.split(" ")).map(([key, ...words]) => [key, words.map((word) => ({ word }))]),
);

export const WAVES = Array.from(SAID.keys(), (key) => `${FOLDER}/${key}.wav`);

/** Runs a Node program that takes a model and waves, and prints JSON. */
export async function wordsFrom(command: string[], model: string) {
  const { stdout } = await promisify(execFile)(process.execPath, [...command, model, ...WAVES]);
  return wordsByKey(stdout);
}

export const TRANSCRIBE = [CLI, "transcribe", "--format=json"];
