/** Values as they appear in messages. */

const QUOTED_CHARACTERS = 100;
/** Bytes are quoted when they made no sense, so more of them would not help. */
const QUOTED_BYTES = 40;

/** A name or a piece of a file: short, in quotes, and with control characters escaped. */
export function quote(found: string | Uint8Array): string {
  const isText = typeof found === "string";
  const length = isText ? QUOTED_CHARACTERS : QUOTED_BYTES;
  // A copy, since browsers refuse to decode shared memory.
  const text = isText ? found.slice(0, length) : new TextDecoder().decode(new Uint8Array(found.subarray(0, length)));
  return JSON.stringify(found.length > length ? `${text}…` : text);
}

/** A short account of a value that was not what a call wanted. */
export function describe(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  const type = value.constructor?.name || "Object";
  return `${/^[AEIO]/.test(type) ? "an" : "a"} ${type}`;
}
