/** Keeps downloaded models in the browser's Cache Storage. Its HTTP cache is no use: that refuses or soon drops large files. */

const FILES = "stridewise-models-1";
/** The last answer to each HEAD request, by which a model's folder is listed while offline. */
const HEADS = "stridewise-model-heads-1";
const VERSION = "stridewise-version";

export class ModelCache {
  readonly #network: typeof fetch;
  readonly #files: Cache;
  readonly #heads: Cache;
  readonly #asked = new Set<string>();
  /** The files of the model that is loading, each with the writing of it. */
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
    this.#asked.add(url);
    if (init.method === "HEAD") return this.#head(url, init);
    const version = await this.#head(url, init).then(versionOf, () => "");
    const kept = await this.#files.match(url);
    this.#used.set(url, undefined);
    if (kept && (version === "" || version === kept.headers.get(VERSION))) return kept;
    const response = await this.#network(url, { ...init, cache: "no-store" });
    if (response.ok) {
      const headers = new Headers(response.headers);
      headers.set(VERSION, version);
      this.#used.set(url, this.#replace(this.#files, url, new Response(response.clone().body, { headers })));
    }
    return response;
  }

  /** Resolves once the files are stored. No later `discard` touches them. */
  async keep(): Promise<void> {
    await Promise.all(this.#used.values());
    this.#used.clear();
  }

  /** Files that made no model are not kept. */
  async discard(): Promise<void> {
    const urls = [...this.#used.keys()];
    await this.keep();
    for (const url of urls) await this.#files.delete(url);
  }

  async #head(url: string, init: RequestInit): Promise<Response> {
    try {
      const response = await this.#network(url, { ...init, method: "HEAD", cache: "no-store" });
      if (response.status < 500) await this.#replace(this.#heads, url, response.clone());
      return response;
    } catch (offline) {
      return (await this.#heads.match(url)) ?? Promise.reject(offline);
    }
  }

  /** Earlier visits' copies under other queries go, so that signed links do not pile up. */
  async #replace(cache: Cache, url: string, response: Response): Promise<void> {
    try {
      for (const old of await cache.keys(url, { ignoreSearch: true }))
        if (!this.#asked.has(old.url)) await cache.delete(old);
      await cache.put(url, response);
    } catch {
      // A full disk only costs a download next time.
    }
  }
}

function versionOf({ ok, headers }: Response): string {
  const marks = ["etag", "last-modified", "content-length"].map((name) => headers.get(name) ?? "");
  return ok ? marks.join(" ").trim() : "";
}
