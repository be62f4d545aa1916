/** Values as they appear in messages. */

const QUOTED_CHARACTERS = 100;

/** Matches up to the fourth control or undecodable character, so that a message quotes little of binary data. */
const LEGIBLE_START = /^(?:[^\p{Cc}\uFFFD]*[\p{Cc}\uFFFD]){4}/u;

/** A name or a piece of a file: short, in quotes, and with control characters escaped. */
export function quote(found: string | Uint8Array): string {
  // A copy, since browsers refuse to decode shared memory.
  const text =
    typeof found === "string"
      ? found
      : new TextDecoder().decode(new Uint8Array(found.subarray(0, 4 * QUOTED_CHARACTERS)));
  const start = text.slice(0, QUOTED_CHARACTERS);
  const shown = LEGIBLE_START.exec(start)?.[0] ?? start;
  return JSON.stringify(shown === text ? text : `${shown}…`);
}

/** A short account of a value that was not what a call wanted. */
export function describe(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  // The bundler renames a class that mentions itself, as `_Tensor`.
  const type = value.constructor?.name?.replace(/^_/, "") || "Object";
  return `${/^[AEIO]/.test(type) ? "an" : "a"} ${type}`;
}
