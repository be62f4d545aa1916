import { quote } from "./describe.js";

/** Where in its input a reader met a fault. Lines count from 1 and bytes from 0. */
export interface InputLocation {
  readonly file?: string;
  /** The archive key. */
  readonly key?: string;
  readonly component?: string;
  readonly line?: number;
  readonly byte?: number;
}

/** The message, after as much of the location as is known. */
export function withLocation(message: string, { file, key, component, line, byte }: InputLocation): string {
  const parts = [
    file,
    key !== undefined && `key ${quote(key)}`,
    component !== undefined && `component ${quote(component)}`,
    line !== undefined ? `line ${line}` : byte !== undefined && `byte ${byte}`,
  ].filter(Boolean);
  return parts.length > 0 ? `${parts.join(", ")}: ${message}` : message;
}
