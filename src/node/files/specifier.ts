/** Kaldi's specifiers, such as "ark,s,cs:-" or "ark,scp:a.ark,a.scp": options, a colon, and where the table is. */

import { checkString } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import { type InputSource, parseInputSource } from "../../io/kaldi/script.js";

export interface ReadSpecifier {
  readonly kind: "ark" | "scp";
  readonly source: InputSource;
  /** "p": what cannot be read is taken to be absent. */
  readonly permissive: boolean;
  /** "s": the keys of the table are in order. */
  readonly sorted: boolean;
  /** "cs": keys will be asked for in order. */
  readonly calledSorted: boolean;
  /** "o": each key will be asked for once. */
  readonly once: boolean;
}

type FileTarget = { readonly kind: "file"; readonly path: string };

/** Where to write, which Kaldi calls a wxfilename. */
export type OutputTarget =
  FileTarget | { readonly kind: "command"; readonly command: string } | { readonly kind: "stdout" };

/** `binary` is undefined if the specifier has neither "b" nor "t". */
export type WriteSpecifier = { readonly binary: boolean | undefined } & (
  | { readonly kind: "ark"; readonly archive: OutputTarget }
  | { readonly kind: "ark,scp"; readonly archive: FileTarget; readonly script: OutputTarget }
  | { readonly kind: "scp"; readonly script: InputSource; readonly permissive: boolean }
);

// Kaldi's "bg" and "f" tune buffering, which here needs no tuning.
const READ_OPTIONS = ["ark", "scp", "b", "t", "p", "np", "s", "ns", "cs", "ncs", "o", "no", "bg"];
const WRITE_OPTIONS = ["ark", "scp", "b", "t", "p", "f", "nf"];

/** Whether the text names a table, and not a single file. */
export function isSpecifier(text: string): boolean {
  return /^(?:[a-z, ]{0,64}[, ])?(?:ark|scp)(?:[, ][a-z, ]{0,64})?:/.test(text);
}

export function parseReadSpecifier(text: string): ReadSpecifier {
  const { options, kind, rest } = split(text, READ_OPTIONS);
  if (kind !== "ark" && kind !== "scp") throw new ArgumentError(`${quote(text)} must have just one of ark and scp`);
  const isOn = (option: string) => options.lastIndexOf(option) > options.lastIndexOf(`n${option}`);
  return {
    kind,
    source: parseInputName(rest),
    permissive: isOn("p"),
    sorted: isOn("s"),
    calledSorted: isOn("cs"),
    once: isOn("o"),
  };
}

export function parseWriteSpecifier(text: string): WriteSpecifier {
  const { options, kind, rest } = split(text, WRITE_OPTIONS);
  const mode = options.filter((option) => option === "b" || option === "t").at(-1);
  const binary = mode === undefined ? undefined : mode === "b";
  if (kind === "ark") return { kind, binary, archive: parseOutputName(rest) };
  if (kind === "scp") return { kind, binary, script: parseInputName(rest), permissive: options.includes("p") };
  const comma = rest.indexOf(",");
  if (kind !== "ark,scp" || comma < 0) {
    throw new ArgumentError(`To write an archive and a script, use ark,scp:ARCHIVE,SCRIPT and not ${quote(text)}`);
  }
  const archive = parseOutputName(rest.slice(0, comma));
  const script = parseOutputName(rest.slice(comma + 1));
  if (archive.kind !== "file") {
    throw new ArgumentError(`In ${quote(text)} the archive must be a file, for the script to point into`);
  }
  return { kind, binary, archive, script };
}

export function parseInputName(text: string): InputSource {
  checkIsFileName(text);
  if (text.startsWith("|")) throw new ArgumentError(`To read from a command, put the | at the end of ${quote(text)}`);
  return parseInputSource(text);
}

export function parseOutputName(text: string): OutputTarget {
  checkIsFileName(text);
  const name = text.trim();
  if (name === "" || name === "-" || name === "/dev/stdout") return { kind: "stdout" };
  if (name.startsWith("|")) return { kind: "command", command: name.slice(1).trim() };
  if (name.includes("|")) throw new ArgumentError(`To write to a command, put a | at the start of ${quote(text)}`);
  if (/:\d+$/.test(name)) throw new ArgumentError(`${quote(text)} ends in an offset, which is only for reading`);
  if (name.endsWith("/")) throw new ArgumentError(`Expected the name of a file, but ${quote(text)} names a folder`);
  return { kind: "file", path: name };
}

export function checkIsFileName(text: string): void {
  if (!isSpecifier(checkString("The name of a file", text))) return;
  throw new ArgumentError(`Expected the name of one file, but ${quote(text)} names a table`);
}

function split(text: string, known: readonly string[]): { options: string[]; kind: string; rest: string } {
  if (!isSpecifier(checkString("A specifier", text))) {
    throw new ArgumentError(`Expected a table such as ark:FILE or scp:FILE, but found ${quote(text)}`);
  }
  const colon = text.indexOf(":");
  const options = text.slice(0, colon).split(/[, ]+/);
  const unknown = options.find((option) => !known.includes(option));
  if (unknown !== undefined) {
    throw new ArgumentError(`${quote(text)} has the option ${quote(unknown)}, which is not one of ${known.join(", ")}`);
  }
  const kind = options.filter((option) => option === "ark" || option === "scp").join(",");
  return { options, kind, rest: text.slice(colon + 1) };
}
