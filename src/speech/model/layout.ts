/** Where a model's files lie: in Vosk's usual layout, or in its old one, which has folders only for `ivector`. */

import { quote } from "../../base/describe.js";
import { FormatError, WrongFormatError } from "../../base/errors.js";
import { IVECTOR_FILES } from "../ivector/extractor.js";

/** The files of a model that are needed, by their paths in the usual layout. */
export interface ModelFolder {
  readonly files: ReadonlyMap<ModelPath, Uint8Array>;
  readonly place: Place;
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
} as const;

export type ModelPath = (typeof PATHS)[keyof typeof PATHS] | `ivector/${(typeof IVECTOR_FILES)[number]}`;

export const MODEL_PATHS: readonly ModelPath[] = [
  ...Object.values(PATHS),
  ...IVECTOR_FILES.map((file) => `ivector/${file}` as const),
];

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The path that a file has in the source, by which errors call it. */
export function pathIn({ root, isFlat }: Place, path: ModelPath): string {
  return root + (isFlat && !path.startsWith("ivector/") ? baseName(path) : path);
}

/** The same place, with the name of its source in front, if that has one. */
export function within(source: string | undefined, place: Place): Place {
  return source ? { ...place, root: `${source.replace(/[/\\]$/, "")}/${place.root}` } : place;
}

/** Finds the model among the paths of a source, by its network. The one nearest the top counts. */
export function findModel(paths: Iterable<string>): Place {
  const places = [...paths].flatMap((path) => {
    const match = /(?<=^|\/)(am\/)?final\.mdl$/.exec(path);
    return match ? { root: path.slice(0, match.index), isFlat: !match[1] } : [];
  });
  const depthOf = ({ root }: Place) => root.split("/").length;
  const [first, ...rest] = places.sort((a, b) => depthOf(a) - depthOf(b) || Number(a.isFlat) - Number(b.isFlat));
  if (!first) throw new WrongFormatError(`Expected a speech model, but found neither ${PATHS.network} nor final.mdl`);
  const rival = rest.find((place) => place.root !== first.root && depthOf(place) === depthOf(first));
  if (!rival) return first;
  throw new FormatError(`There are several models, such as ${quote(first.root)} and ${quote(rival.root)}: give one`);
}

/** Those of a source's files that the model at `place` needs. Of two graphs or two kinds of features, Vosk's choice. */
export function neededFiles<File>(files: ReadonlyMap<string, File>, place: Place): Map<ModelPath, File> {
  const needed = new Map<ModelPath, File>();
  for (const path of MODEL_PATHS) {
    const file = files.get(pathIn(place, path));
    if (file !== undefined) needed.set(path, file);
  }
  if (needed.has(PATHS.hclg)) for (const path of [PATHS.hcl, PATHS.grammar, PATHS.disambiguation]) needed.delete(path);
  if (needed.has(PATHS.mfcc)) needed.delete(PATHS.fbank);
  return needed;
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
