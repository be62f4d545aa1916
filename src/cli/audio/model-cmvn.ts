import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { ArgumentError } from "../../base/errors.js";
import { unwrap } from "../../io/bytes/source.js";
import { textLines } from "../../io/bytes/text.js";
import type { AccessOptions } from "../../node/files/access.js";
import { parseInput } from "../../node/files/input.js";
import { parseInputName } from "../../node/files/specifier.js";
import { readCmvnStats } from "../../speech/audio/cmvn.js";
import { type OnlineCmvn, type OnlineCmvnOptions, parseOnlineCmvnConfig } from "../../speech/audio/online-cmvn.js";

/**
 * The CMVN that a model's input had in training, without which its scores would be wrong. The model file does not
 * say, but Kaldi's recipes and Vosk leave files beside it that do. What one recording cannot be given is refused.
 */
export async function readModelCmvn(
  model: string,
  cols: number,
  access: AccessOptions,
): Promise<OnlineCmvn | undefined> {
  const source = parseInputName(model);
  if (source.kind !== "file") return undefined;
  const [marker, stats, flags] = ["online_cmvn", "global_cmvn.stats", "cmvn_opts"].map((name) =>
    join(dirname(source.path), name),
  );
  const options = existsSync(flags) ? await readFlags(flags, access) : undefined;
  if (options?.normMeans === false) return undefined;
  if (options && !existsSync(marker)) {
    throw new ArgumentError(
      `${flags} shows that this model needs CMVN by speaker, which audio does not get: give it features from Kaldi's apply-cmvn`,
    );
  }
  if (!existsSync(marker) && !existsSync(stats)) return undefined;
  const parse = (bytes: Uint8Array) => readCmvnStats(bytes, cols);
  return { ...options, stats: await parseInput({ kind: "file", path: stats }, access, parse) };
}

/** The file is a piece of a command line, whose --config is relative to the working folder. */
async function readFlags(path: string, access: AccessOptions): Promise<OnlineCmvnOptions> {
  const { configs, options } = await parseInput({ kind: "file", path }, access, (bytes) => {
    const words = textLines(unwrap(bytes), { comments: true }).flatMap(({ text }) => text.split(/\s+/));
    const isConfig = (word: string) => word.startsWith("--config=");
    return {
      configs: words.filter(isConfig).map((word) => word.slice("--config=".length)),
      options: parseOnlineCmvnConfig(words.filter((word) => !isConfig(word)).join("\n")),
    };
  });
  const configured = configs.map((path) => parseInput({ kind: "file", path }, access, parseOnlineCmvnConfig));
  return Object.assign({}, ...(await Promise.all(configured)), options);
}
