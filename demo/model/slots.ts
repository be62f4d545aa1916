/** Which of the visitor's files plays which part. Every file gets a slot, or a reason why it has none. */

import { baseName } from "../shell/files.js";

export const SLOTS = {
  model: { title: "Model", hint: "Bundled. Or your final.mdl, .raw or text" },
  input: { title: "Features or audio", hint: "Archives, .npy or .wav files" },
  ivectors: { title: "i-vectors", hint: "An archive, plain or online" },
  utt2spk: { title: "utt2spk", hint: "If the i-vectors are by speaker" },
  config: { title: "Feature config", hint: "For audio: mfcc.conf or fbank.conf" },
  expected: { title: "Kaldi’s output", hint: "An archive to compare with" },
};

export type Slot = keyof typeof SLOTS;

/** Only the input can have several. */
export type Files = Partial<Record<Slot, readonly File[]>>;

/** Called with each thing that was assumed or left out. */
export type Remark = (sentence: string) => void;

export interface Unused {
  readonly file: File;
  readonly reason: string;
  /** Where it could be used. */
  readonly slot?: Slot;
}

/** Of the candidates for a slot, those of the lowest rank get it. */
interface Candidate {
  readonly file: File;
  readonly slot: Slot;
  readonly rank: number;
}

const MODEL = /^\s*(\0B)?<(Nnet3|TransitionModel)>/;
const ARCHIVE = /^\s*[^\s#\0]+[ \t]+(\0B|\[\s)/;
const MATRIX = /^(\0B[FDC]M|\s*\[\s)/;

export const isAudio = ({ name, type }: File) => /\.wav$/i.test(name) || type.startsWith("audio/");

export async function sortFiles(given: readonly File[]): Promise<{ files: Files; unused: Unused[] }> {
  const inOrder = given.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const roles = await Promise.all(inOrder.map(roleOf));
  const candidates = roles.filter((role) => "rank" in role);
  const unused: Unused[] = roles.filter((role) => "reason" in role);
  const files: Files = {};
  for (const slot of new Set(candidates.map(({ slot }) => slot))) {
    const rivals = candidates.filter((candidate) => candidate.slot === slot).sort((a, b) => a.rank - b.rank);
    const best = rivals.filter(({ rank }) => rank === rivals[0].rank).map(({ file }) => file);
    const chosen = slot === "input" ? best : best.toSorted((a, b) => a.name.length - b.name.length).slice(0, 1);
    files[slot] = chosen;
    const others = rivals.slice(slot === "input" ? best.length : 0).filter(({ file }) => file !== chosen[0]);
    unused.unshift(...others.map(({ file }) => ({ file, slot, reason: `${baseName(chosen[0].name)} has its place` })));
  }
  return { files, unused };
}

/** By its first bytes, and otherwise by its name, so that a gzipped or damaged file gets to the reader that can explain it. */
async function roleOf(file: File): Promise<Candidate | Unused> {
  const name = baseName(file.name).toLowerCase().replace(/\.gz$/, "");
  const head = await file
    .slice(0, 1024)
    .text()
    .catch(() => "");
  // What lies deeper in a folder is less likely to be meant.
  const depth = file.name.split("/").length;
  const as = (slot: Slot, rank = 0) => ({ file, slot, rank: 4 * depth + rank });

  if (name.startsWith(".")) return { file, reason: "a hidden file" };
  if (/\.(mdl|raw|nnet)$/.test(name)) return as("model", name.startsWith("final.") ? 0 : 1);
  if (MODEL.test(head)) return as("model", 2);
  // Recordings are all meant, however deep they lie.
  if (isAudio(file)) return { file, slot: "input", rank: 4 * Math.min(depth, 2) };
  if (name.endsWith(".conf")) return /mfcc|fbank/.test(name) ? { file, slot: "config", rank: depth } : as("config", 1);
  if (name.includes("utt2spk")) return as("utt2spk");
  if (name.endsWith(".scp")) return { file, reason: "a page cannot follow its paths, so give the files that it lists" };
  if (/\.(ark|npy)$/.test(name) || ARCHIVE.test(head)) {
    return as(/i-?vec/.test(name) ? "ivectors" : /^(out|expected)/.test(name) ? "expected" : "input");
  }
  // In a folder, a matrix with no key is a transform or statistics far more often than features.
  if (MATRIX.test(head)) return depth === 1 ? as("input", 1) : { file, slot: "input", reason: "a matrix with no key" };
  return { file, reason: "not a model, features, audio or a feature config" };
}
