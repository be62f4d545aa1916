/** A model on a server: an archive, or a folder, whose files are asked for by name since there is no listing. */

import { IoError } from "../../base/errors.js";
import { readArchive } from "./archive.js";
import { type ModelFolder, pathIn } from "./layout.js";
import type { SourceFile, Transfer } from "./transfer.js";

/** A URL whose path ends with a slash is a folder. */
export async function readUrl(url: URL, transfer: Transfer): Promise<ModelFolder> {
  if (!url.pathname.endsWith("/")) {
    const response = await request(url, "GET", transfer);
    return readArchive({ name: nameOf(url), size: sizeOf(response), open: () => bodyOf(response, url) }, transfer);
  }
  const find = async (path: string): Promise<[string, SourceFile][]> => {
    const at = new URL(path + url.search, url);
    const response = await request(at, "HEAD", transfer);
    // The server of a single-page app answers with that page for whatever it lacks.
    if (response.status === 404 || (response.ok && response.headers.get("content-type")?.includes("html"))) return [];
    bodyOf(response, at);
    const open = async () => bodyOf(await request(at, "GET", transfer), at);
    return [[path, { name: nameOf(at), size: sizeOf(response), open }]];
  };
  const place = { root: "", isFlat: (await find(transfer.kind.network)).length === 0 };
  const found = await Promise.all(transfer.kind.paths.map((path) => find(pathIn(place, path))));
  return transfer.readFolder(new Map(found.flat()), nameOf(url));
}

function request(url: URL, method: string, transfer: Transfer): Promise<Response> {
  return fetch(url, { method, signal: transfer.signal }).catch((cause) => {
    throw transfer.failure(cause, nameOf(url));
  });
}

function bodyOf({ ok, status, body }: Response, url: URL): ReadableStream<Uint8Array> | [] {
  if (ok) return body ?? [];
  body?.cancel().catch(() => {});
  throw new IoError(`Cannot read ${nameOf(url)}: the server answered with status ${status}`);
}

function sizeOf({ ok, headers }: Response): number | undefined {
  return (ok && !headers.has("content-encoding") && Number(headers.get("content-length"))) || undefined;
}

/** Without the query, which may hold a secret, and without the data of a data URL. */
function nameOf({ protocol, host, pathname }: URL): string {
  return host ? `${protocol}//${host}${pathname}` : `the ${protocol} URL`;
}
