/** Keeps downloaded models in the browser's Cache Storage. Its HTTP cache is no use: that refuses or soon drops large files. */

const FILES = "stridewise-models-1";
/** The last answer to each HEAD request, by which a model's folder is listed while offline. */
const HEADS = "stridewise-model-heads-1";
const VERSION = "stridewise-version";

export class ModelCache {
  readonly #network: typeof fetch;
  readonly #files: Cache;
  readonly #heads: Cache;
  /** The files that have been asked for, each with the writing of it. */
  readonly #used = new Map<string, Promise<void> | undefined>();

  /** Undefined where there is no storage, as on a page that is not served over HTTPS. */
  static async open(network: typeof fetch): Promise<ModelCache | undefined> {
    try {
      return new ModelCache(network, await caches.open(FILES), await caches.open(HEADS));
    } catch {
      return undefined;
    }
  }

  private constructor(network: typeof fetch, files: Cache, heads: Cache) {
    [this.#network, this.#files, this.#heads] = [network, files, heads];
  }

  /** A kept file is used unless the server tells of another version. */
  async fetch(url: string, init: RequestInit = {}): Promise<Response> {
    if (!url.startsWith("http")) return this.#network(url, init);
    if (init.method === "HEAD") return this.#head(url, init);
    const version = await this.#head(url, init).then(versionOf, () => "");
    const kept = await this.#files.match(url);
    this.#used.set(url, undefined);
    if (kept && (version === "" || version === kept.headers.get(VERSION))) return kept;
    const response = await this.#network(url, { ...init, cache: "no-store" });
    if (response.ok) {
      const headers = new Headers(response.headers);
      headers.set(VERSION, version);
      this.#used.set(url, replace(this.#files, url, new Response(response.clone().body, { headers })));
    }
    return response;
  }

  /** Resolves once the files are stored. */
  async keep(): Promise<void> {
    await Promise.all(this.#used.values());
  }

  /** Files that made no model are not kept. */
  async discard(): Promise<void> {
    await this.keep();
    for (const url of this.#used.keys()) await this.#files.delete(url);
  }

  async #head(url: string, init: RequestInit): Promise<Response> {
    try {
      const response = await this.#network(url, { ...init, method: "HEAD", cache: "no-store" });
      await replace(this.#heads, url, response.clone());
      return response;
    } catch (offline) {
      return (await this.#heads.match(url)) ?? Promise.reject(offline);
    }
  }
}

function versionOf({ ok, headers }: Response): string {
  const marks = ["etag", "last-modified", "content-length"].map((name) => headers.get(name) ?? "");
  return ok ? marks.join(" ").trim() : "";
}

/** Copies under other queries go, so that signed links do not pile up. A full disk only costs a download next time. */
async function replace(cache: Cache, url: string, response: Response): Promise<void> {
  await cache
    .delete(url, { ignoreSearch: true })
    .then(() => cache.put(url, response))
    .catch(() => {});
}
