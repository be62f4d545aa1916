/** Where a model's files lie: in Vosk's usual layout, or in its old one, which has fewer folders. */

import { quote } from "../../base/describe.js";
import { FormatError, WrongFormatError } from "../../base/errors.js";
import { MAX_OBJECT_BYTES } from "../../io/bytes/gzip.js";
import { IVECTOR_FILES } from "../ivector/extractor.js";

/** The files of a model that are needed, by their paths in the usual layout. */
export interface ModelFolder {
  readonly files: ReadonlyMap<ModelPath, Uint8Array>;
  readonly place: Place;
  /** What the source has, and was left out though Vosk would use it. */
  readonly warnings: readonly string[];
}

/** Where a model lies in its source. */
export interface Place {
  /** What stands before each of its paths: nothing, or a folder with its final slash. */
  readonly root: string;
  readonly isFlat: boolean;
}

export const PATHS = {
  network: "am/final.mdl",
  cmvnStats: "am/global_cmvn.stats",
  options: "conf/model.conf",
  mfcc: "conf/mfcc.conf",
  fbank: "conf/fbank.conf",
  pitch: "conf/pitch.conf",
  hclg: "graph/HCLG.fst",
  hcl: "graph/HCLr.fst",
  grammar: "graph/Gr.fst",
  disambiguation: "graph/disambig_tid.int",
  words: "graph/words.txt",
  wordBoundaries: "graph/phones/word_boundary.int",
  smallLm: "rescore/G.fst",
  largeLm: "rescore/G.carpa",
  /** It is looked for, and never read. */
  rnnlm: "rnnlm/final.raw",
} as const;

export const SPEAKER_PATHS = {
  network: "final.ext.raw",
  mfcc: "mfcc.conf",
  mean: "mean.vec",
  transform: "transform.mat",
} as const;

export type ModelPath =
  | (typeof PATHS)[keyof typeof PATHS]
  | (typeof SPEAKER_PATHS)[keyof typeof SPEAKER_PATHS]
  | `ivector/${(typeof IVECTOR_FILES)[number]}`;

/** What is looked for in a source. */
export interface ModelKind {
  readonly name: string;
  /** The file by which the model is found. */
  readonly network: ModelPath;
  readonly paths: readonly ModelPath[];
}

export const SPEECH_MODEL: ModelKind = {
  name: "speech model",
  network: PATHS.network,
  paths: [...Object.values(PATHS), ...IVECTOR_FILES.map((file) => `ivector/${file}` as const)],
};

export const SPEAKER_MODEL: ModelKind = {
  name: "speaker model",
  network: SPEAKER_PATHS.network,
  paths: Object.values(SPEAKER_PATHS),
};

export const RESCORING_PATHS: readonly ModelPath[] = [PATHS.smallLm, PATHS.largeLm];

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The path that a file has in the source, by which errors call it. */
export function pathIn({ root, isFlat }: Place, path: ModelPath): string {
  return root + (isFlat && !/^(?:ivector|rescore|rnnlm)\//.test(path) ? baseName(path) : path);
}

/** The same place, with the name of its source in front, if that has one. */
export function within(source: string | undefined, place: Place): Place {
  return source ? { ...place, root: `${source.replace(/[/\\]$/, "")}/${place.root}` } : place;
}

/** Finds the model among the paths of a source, by its network. The one nearest the top counts. */
function findModel(paths: Iterable<string>, { name, network }: ModelKind): Place {
  const names = [...new Set([network, baseName(network)])];
  const places = [...paths].flatMap((path) => {
    const end = names.find((it) => `/${path}`.endsWith(`/${it}`));
    return end ? { root: path.slice(0, -end.length), isFlat: end !== network } : [];
  });
  const depthOf = ({ root }: Place) => root.split("/").length;
  const [first, ...rest] = places.sort((a, b) => depthOf(a) - depthOf(b) || Number(a.isFlat) - Number(b.isFlat));
  if (!first)
    throw new WrongFormatError(
      `Expected a ${name}, but found ${names.length > 1 ? "neither" : "no"} ${names.join(" nor ")}`,
    );
  const rival = rest.find((place) => place.root !== first.root && depthOf(place) === depthOf(first));
  if (!rival) return first;
  throw new FormatError(`There are several models, such as ${quote(first.root)} and ${quote(rival.root)}: give one`);
}

/**
 * Finds the model among a source's files, which are keyed by their paths, and picks those that it needs. Of two graphs
 * or two kinds of features, that is Vosk's choice.
 */
export function chooseFiles<File>(files: ReadonlyMap<string, File>, kind: ModelKind, sizeOf = (_: File) => 0) {
  const place = findModel(files.keys(), kind);
  const needed = new Map<ModelPath, File>();
  for (const path of kind.paths) {
    const file = files.get(pathIn(place, path));
    if (file !== undefined) needed.set(path, file);
  }
  if (needed.has(PATHS.hclg)) for (const path of [PATHS.hcl, PATHS.grammar, PATHS.disambiguation]) needed.delete(path);
  if (needed.has(PATHS.mfcc)) needed.delete(PATHS.fbank);
  const warnings: string[] = [];
  if (needed.delete(PATHS.rnnlm))
    warnings.push("The model's rnnlm/ is not used, so it may make more errors than in Vosk.");
  const bytes = [...needed.values()].reduce((sum, file) => sum + sizeOf(file), 0);
  if (bytes > MAX_OBJECT_BYTES && needed.delete(PATHS.largeLm)) {
    warnings.push(`The model's rescore/ is not used, since with it the files take over ${MAX_OBJECT_BYTES} bytes.`);
  }
  if (!needed.has(PATHS.largeLm)) needed.delete(PATHS.smallLm);
  return { place, needed, warnings };
}

/** With slashes, which some of Windows's zip programs do not write, and with no "." or "..". */
export function normalizePath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split(/[/\\]/)) {
    if (part === "..") parts.pop();
    else if (part !== "." && part !== "") parts.push(part);
  }
  return parts.join("/");
}
