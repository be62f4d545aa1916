import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, renameSync } from "node:fs";
import { delimiter, resolve } from "node:path";

const BUILT = "build/speech-models";
const KALDI = resolve("build/kaldi");

/** The folder of the English model's variants. They are made once, with Kaldi, which is installed if need be. */
export function speechModels(): string {
  if (process.env.STRIDEWISE_SPEECH_MODELS) return process.env.STRIDEWISE_SPEECH_MODELS;
  if (existsSync(BUILT)) return BUILT;
  const env = { ...process.env, PATH: `${process.env.PATH}${delimiter}${KALDI}/bin` };
  if (spawnSync("nnet3-init", ["--help"], { env }).error) {
    const { error } = spawnSync("micromamba", ["--version"]);
    if (error) throw new Error("The models are made with Kaldi: put its programs, or micromamba, on PATH");
    const create = ["create", "-y", "-q", "-p", KALDI, "-c", "conda-forge", "kaldi=5.5.1172=cpu*"];
    execFileSync("micromamba", create, { stdio: "inherit" });
  }
  execFileSync("../shared/tools/make-speech-models", [`${BUILT}.partial`], { env });
  renameSync(`${BUILT}.partial`, BUILT);
  return BUILT;
}
