/**
 * Guesses what a file is from its first bytes, so that a reader that has failed can say what it was given.
 * A guess can be wrong, so it never decides whether a file is read.
 */

import { FormatError, WrongFormatError } from "../../base/errors.js";
import { byteString, encodeText } from "./text.js";

export const HEAD_BYTES = 1024;

interface Signature {
  readonly description: string;
  /** Matched against the first bytes, one character for each. The first kind that matches wins. */
  readonly pattern: RegExp;
}

/** Kaldi's objects, matched past the binary header, leading space and any transition model. */
const OBJECTS = {
  nnet3: { description: "an nnet3 model", pattern: /^<(?:Nnet3|StridewiseInt8)>/ },
  nnet2: { description: "an nnet2 model (nnet3-am-init can convert it)", pattern: /^<Nnet>\s+<NumComponents>/ },
  nnet1: { description: "an nnet1 model", pattern: /^<(?:Nnet|AffineTransform|Splice|AddShift)>/ },
  gmm: { description: "a GMM model", pattern: /^<(?:DIMENSION|DiagGMM|FullGMM|DiagGMMBegin|FullGMMBegin)>/ },
  sgmm: { description: "a subspace GMM model", pattern: /^<SGMM>/ },
  transitions: { description: "a model that starts with Kaldi's transition model", pattern: /^<TransitionModel>/ },
  extractor: { description: "an i-vector extractor", pattern: /^<IvectorExtractor>/ },
  plda: { description: "a PLDA model", pattern: /^<Plda>/ },
  tree: { description: "a decision tree", pattern: /^ContextDependency\s/ },
  array: {
    description: "a single matrix or vector with no key",
    pattern: /^\[(?:\s|\]|-?\d)/,
  },
} satisfies Record<string, Signature>;

/** Everything else, matched from the first byte. */
// biome-ignore-start lint/suspicious/noControlCharactersInRegex: these match binary signatures
const FILES = {
  // Only after the header, since in text "CM" may well be a speaker.
  array: { description: OBJECTS.array.description, pattern: /^\0B(?:[FD][MV]|CM[23]?) / },
  empty: { description: "an empty file", pattern: /^$/ },
  zeros: { description: "a file that starts with zeros (perhaps an unfinished download)", pattern: /^\0{64}/ },
  lfs: {
    description: "a Git LFS pointer (run `git lfs pull` to get the file itself)",
    pattern: /^version https:\/\/git-lfs\.github\.com\/spec\/v1\b/,
  },
  html: {
    description: "an HTML page (perhaps the error page of a failed download)",
    pattern: /^\s*<(?:!doctype html|html|head|body|!--)/i,
  },
  xml: { description: "an XML document (perhaps the error page of a failed download)", pattern: /^\s*<\?xml/ },
  json: { description: "a JSON document", pattern: /^\s*\{\s*"/ },
  zip: { description: "a zip or npz file", pattern: /^PK(?:\x03\x04|\x05\x06)/ },
  gzip: { description: "gzip data", pattern: /^\x1f\x8b\x08/ },
  compressed: {
    description: "bzip2, xz or zstd data (decompress it first)",
    pattern: /^(?:BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd)/,
  },
  npy: { description: "an npy file", pattern: /^\x93NUMPY/ },
  safetensors: { description: "a safetensors file", pattern: /^.{4}\0{4}\{\s*"/s },
  fst: { description: "an FST (an OpenFst graph, or a lattice)", pattern: /^\xd6\xfd\xb2\x7e/ },
  fsts: {
    description: "an archive of FSTs (graphs or lattices)",
    pattern: /^[^\0- ]+ (?:\xd6\xfd\xb2\x7e|\r?\n\d+\t\d+\t)/,
  },
  wave: { description: "a wave file", pattern: /^RIF[FX].{4}WAVE/s },
  tar: { description: "a tar file (unpack it first)", pattern: /^.{257}ustar *\x00/s },
  wideText: {
    description: "UTF-16 with no byte-order mark, or UTF-32 (save it as UTF-8)",
    pattern: /^\0{0,3}(?:[\t\n\r -~]\0{1,3}){3}/,
  },
  config: {
    description: "a network config",
    pattern: /^(?:\s|#[^\n]*\n)*(?:(?:input|component|output|dim-range)-node|component)\s+[a-z-]+=/,
  },
  archive: { description: "a Kaldi archive", pattern: /^\s*(?!#|--)[^\0- ]+[ \t]+(?:\0B|\[[\s\]]|RIFF.{4}WAVE)/s },
  script: {
    description: "a Kaldi script (scp)",
    pattern: /^\s*(?!#|--)[^\0- ]+[ \t]+[^\0\r\n]*(?::\d+(?:\[[\d:,]*\])?|\||\.wav)[ \t]*(?:[\r\n]|$)/,
  },
} satisfies Record<string, Signature>;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: see above

export type FileKind = keyof typeof OBJECTS | keyof typeof FILES;

const TRANSITIONS_END = "</TransitionModel>";

/** Takes bytes that have been through `unwrap`. An acoustic model is named for what follows its transition model. */
export function identify(bytes: Uint8Array): FileKind | undefined {
  const object = matchObject(bytes, 0);
  if (object !== "transitions") return object ?? match(FILES, byteString(bytes, 0, HEAD_BYTES));
  const end = indexOfText(bytes, TRANSITIONS_END);
  return (end >= 0 && matchObject(bytes, end + TRANSITIONS_END.length)) || object;
}

export function describeKind(kind: FileKind): string {
  return { ...OBJECTS, ...FILES }[kind].description;
}

/** For bytes that failed to parse: throws if they look like a kind that is not `accepted`. `wanted` completes "Expected …". */
export function rejectOtherKinds(bytes: Uint8Array, wanted: string, accepted: readonly FileKind[]): void {
  const kind = identify(bytes);
  if (kind === undefined || accepted.includes(kind)) return;
  throw new WrongFormatError(`Expected ${wanted}, but this is ${describeKind(kind)}`);
}

/** Runs `parse`. If it fails, and the bytes look like another kind of file, the error names that kind instead. */
export function explainFailure<T>(bytes: Uint8Array, wanted: string, accepted: readonly FileKind[], parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    if (error instanceof FormatError) rejectOtherKinds(bytes, wanted, accepted);
    throw error;
  }
}

/** A Git LFS pointer would parse as a table of three entries. Its first line is a fixed signature, so this is no guess. */
export function rejectLfsPointer(bytes: Uint8Array, wanted: string): void {
  if (FILES.lfs.pattern.test(byteString(bytes, 0, HEAD_BYTES))) rejectOtherKinds(bytes, wanted, []);
}

/** Where ASCII `text` first occurs in the bytes, or -1. */
export function indexOfText(bytes: Uint8Array, text: string): number {
  const pattern = encodeText(text);
  for (let at = bytes.indexOf(pattern[0]); at >= 0; at = bytes.indexOf(pattern[0], at + 1)) {
    if (pattern.every((byte, offset) => bytes[at + offset] === byte)) return at;
  }
  return -1;
}

function matchObject(bytes: Uint8Array, start: number): FileKind | undefined {
  return match(OBJECTS, byteString(bytes, start, HEAD_BYTES).replace(/^(?:\0B)?\s*/, ""));
}

function match<Kind extends FileKind>(signatures: Record<Kind, Signature>, head: string): Kind | undefined {
  return (Object.keys(signatures) as Kind[]).find((kind) => signatures[kind].pattern.test(head));
}
