import { messageOf } from "../shell/format.js";

/** A visitor's file, or the URL of one that comes with the site. */
export type Source = File | string;

export const nameOf = (source: Source) => (typeof source === "string" ? source : source.name);

/** An error that says where another arose. */
export const errorIn = (place: string, cause: unknown) => new Error(`${place}: ${messageOf(cause)}`, { cause });

/** Reads and parses a file, and puts its name in any error. */
export async function read<Value>(source: Source, parse: (bytes: Uint8Array) => Value): Promise<Value> {
  try {
    const body = typeof source === "string" ? await fetch(source) : source;
    if (body instanceof Response && !body.ok) throw new Error(`The server answered ${body.status}`);
    return parse(new Uint8Array(await body.arrayBuffer()));
  } catch (cause) {
    throw errorIn(nameOf(source), cause);
  }
}
