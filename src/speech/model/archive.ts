/** A model in a zip or tar file. Only the files that it may need are kept. */

import { quote } from "../../base/describe.js";
import { FormatError, LimitError } from "../../base/errors.js";
import { ByteQueue } from "../../io/bytes/byte-queue.js";
import { MAX_OBJECT_BYTES } from "../../io/bytes/gzip.js";
import { unwrapChunks } from "../../io/bytes/source.js";
import { tarEntries } from "../../io/bytes/tar.js";
import { byteString } from "../../io/bytes/text.js";
import { readZip } from "../../io/bytes/zip.js";
import { blame } from "./files.js";
import {
  baseName,
  chooseFiles,
  type ModelFolder,
  type ModelKind,
  normalizePath,
  PATHS,
  pathIn,
  within,
} from "./layout.js";
import type { SourceFile, Transfer } from "./transfer.js";

const ZIP_MAGIC = "PK\x03\x04";
const UNREAD = new Uint8Array(0);

/** A file's bytes, or for a link, the path that it leads to. */
type Entries = Map<string, Uint8Array | string>;

/** The kind of archive is told by its first bytes, since a name may be missing or wrong. */
export async function readArchive(file: SourceFile, transfer: Transfer): Promise<ModelFolder> {
  const source = transfer.read(file);
  try {
    const head = new ByteQueue();
    while (head.length < ZIP_MAGIC.length) {
      const { done, value } = await source.next();
      if (done) break;
      head.append(value);
    }
    const chunks = (async function* () {
      yield head.bytes;
      yield* source;
    })();
    const isZip = byteString(head.bytes, 0, ZIP_MAGIC.length) === ZIP_MAGIC;
    const entries = isZip
      ? zipFiles(await transfer.hold(chunks, checkZipFits(file.size)), transfer.kind)
      : await tarFiles(chunks, transfer);
    await transfer.pause();
    const { place, needed, warnings } = chooseFiles(entries, transfer.kind);
    const files = [...needed].map(([path, entry]) => {
      const bytes = typeof entry === "string" ? entries.get(entry) : entry;
      if (bytes instanceof Uint8Array) return [path, bytes] as const;
      const link = `${quote(pathIn(place, path))} is a link to ${quote(entry)}`;
      throw new FormatError(`${link}: pack the files themselves, as with tar --dereference --hard-dereference`);
    });
    return { files: new Map(files), place: within(file.name, place), warnings };
  } catch (error) {
    throw blame(error, file.name);
  } finally {
    await source.return(undefined);
  }
}

/** A zip lists its files at its end, so it is held whole. */
function checkZipFits(size = 0): number {
  if (size <= MAX_OBJECT_BYTES) return size;
  throw new LimitError(
    `A zip of ${size} bytes is past the limit of ${MAX_OBJECT_BYTES}: unpack it, and give the folder`,
  );
}

/** Whether a file may be needed. Of one whose presence is all that counts, `entries` gets a note. */
function isWanted(path: string, kind: ModelKind, entries: Entries): boolean {
  const name = baseName(normalizePath(path));
  if (name !== baseName(PATHS.rnnlm)) return kind.paths.some((known) => baseName(known) === name);
  entries.set(normalizePath(path), UNREAD);
  return false;
}

function zipFiles(bytes: Uint8Array, kind: ModelKind): Entries {
  const entries: Entries = new Map();
  const files = readZip(bytes, (path) => isWanted(path, kind, entries));
  for (const [path, contents] of files) entries.set(normalizePath(path), contents);
  return entries;
}

async function tarFiles(source: AsyncIterable<Uint8Array>, transfer: Transfer): Promise<Entries> {
  const entries: Entries = new Map();
  for await (const { path, size, link, chunks } of tarEntries(unwrapChunks(source), "a model as a zip or tar.gz")) {
    if (!isWanted(path, transfer.kind, entries)) continue;
    const target = link && normalizePath(link.symbolic ? `${path}/../${link.target}` : link.target);
    entries.set(normalizePath(path), target ?? (await transfer.hold(chunks, size)));
  }
  return entries;
}
