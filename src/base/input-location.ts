import { quote } from "./describe.js";

/** Where in its input a reader met a fault. Only what is known is present. */
export interface InputLocation {
  /** The name of the file or pipe, where the reader was given one. */
  readonly file?: string;
  /** The archive key. */
  readonly key?: string;
  /** The name of the network's component that was being read. */
  readonly component?: string;
  /** The line of text, from 1. */
  readonly line?: number;
  /** The offset, from 0. */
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
