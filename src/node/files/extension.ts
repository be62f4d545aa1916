/** Other programs trust a file's extension, so an output's contents must match its name. */

import { extname } from "node:path";
import { ArgumentError } from "../../base/errors.js";
import type { OutputTarget } from "./specifier.js";

/** Extensions that name one format. Any other, such as .mat, .raw or .1, promises nothing. */
const FORMATS = new Set(
  [
    "ark scp txt htk npy npz",
    "csv tsv json jsonl xml yaml yml xlsx parquet",
    "h5 hdf5 onnx pkl pt pth safetensors",
    "wav flac mp3 ogg opus sph png",
    "zip tar tgz bz2 xz zst lz4 7z",
  ].flatMap((group) => group.split(" ")),
);

const GZIP_SUFFIX = /\.gz$/i;

export function isGzipName(path: string): boolean {
  return GZIP_SUFFIX.test(path);
}

/** In lower case, and before any .gz: "npy" for a.NPY.gz. Empty if the target is not a file. */
export function extensionOf(target: OutputTarget): string {
  return target.kind === "file" ? extname(target.path.replace(GZIP_SUFFIX, "")).slice(1).toLowerCase() : "";
}

/** Refuses a name that promises another format than `contents`, whose own extensions are `fitting`. */
export function checkExtension(target: OutputTarget, contents: string, fitting: readonly string[] = []): void {
  const extension = extensionOf(target);
  if (target.kind !== "file" || !FORMATS.has(extension) || fitting.includes(extension)) return;
  const advice = /^np[yz]$/.test(extension)
    ? `NumPy's files are written by "stridewise copy INPUT ${target.path}", with no ark: before the name`
    : "give it another name";
  throw new ArgumentError(`${target.path} would hold ${contents}, which is not what .${extension} means: ${advice}`);
}

/**
 * Whether to write Kaldi's binary mode, given what was `asked` for: by default yes, unless the name ends in .txt.
 * Also checks the extension, as `checkExtension` does.
 */
export function chooseBinary(
  target: OutputTarget,
  asked: boolean | undefined,
  contents: string,
  fitting: readonly string[] = [],
): boolean {
  const binary = asked ?? extensionOf(target) !== "txt";
  checkExtension(target, `${contents} in ${binary ? "binary" : "text"}`, binary ? fitting : [...fitting, "txt"]);
  return binary;
}
