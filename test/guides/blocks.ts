/** The fenced blocks of a Markdown page. */

export interface Block {
  /** Such as `docs/audio.md:9`. */
  readonly place: string;
  readonly kind: "script" | "shell" | "output" | "other";
  readonly code: string;
}

const KINDS = new Map<string, Block["kind"]>([
  ["js", "script"],
  ["ts", "script"],
  ["sh", "shell"],
  ["text", "output"],
  ["", "output"],
]);

export function readBlocks(page: string, text: string): Block[] {
  return Array.from(text.matchAll(/^( *)(`{3,}|~{3,})(\S*).*\n([\s\S]*?)^ *\2\s*?$/gm), (match) => {
    const [, indent, , language, code] = match;
    return {
      place: `${page}:${text.slice(0, match.index).split("\n").length}`,
      kind: KINDS.get(language) ?? "other",
      code: code.replace(new RegExp(`^${indent}`, "gm"), ""),
    };
  });
}
