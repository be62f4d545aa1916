import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ArgumentError } from "../../base/errors.js";
import { parseInputName } from "../../node/files/specifier.js";

/**
 * Features that are computed from audio get no CMVN, and a model that was trained with it would give wrong scores.
 * The model file does not say so, but Kaldi's recipes and Vosk leave files beside it that do.
 */
export function refuseIfModelNeedsCmvn(model: string): void {
  const source = parseInputName(model);
  if (source.kind !== "file") return;
  const beside = (name: string) => join(dirname(source.path), name);
  const online = ["online_cmvn", "global_cmvn.stats"].map(beside).find(existsSync);
  const options = beside("cmvn_opts");
  // apply-cmvn subtracts the mean unless it is told not to.
  const perSpeaker = existsSync(options) && !/--norm[-_]means=(f|0)/i.test(readFileSync(options, "utf8"));
  if (!online && !perSpeaker) return;
  const program = online ? "apply-cmvn-online" : "apply-cmvn";
  throw new ArgumentError(
    `${online ?? options} shows that this model needs CMVN, which audio does not get: give it features from Kaldi's ${program}`,
  );
}
