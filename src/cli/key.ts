import { parse } from "node:path";
import type { InputSource } from "../io/kaldi/script.js";

/** A file of one value is a table of one entry. Its key is the file's name without the extension, as one word. */
export function keyFor(source: InputSource): string {
  return source.kind === "file" ? parse(source.path).name.replace(/[\s\p{Cc}]/gu, "_") : "stdin";
}
