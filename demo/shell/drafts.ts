/** Gives nothing if the browser's storage refuses, as it does when it is full or switched off. */
export function withStorage<Value>(use: (storage: Storage) => Value): Value | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** A visitor's own texts of one kind, by name, in the browser's storage. Each has a key of its own, so that tabs can share them. */
export class Drafts {
  readonly #prefix: string;
  /** Also holds what the storage has refused. */
  readonly #texts = new Map<string, string>();

  constructor(kind: string) {
    this.#prefix = `stridewise-${kind}:`;
  }

  all(): ReadonlyMap<string, string> {
    for (const [key, text] of withStorage(Object.entries<string>) ?? []) {
      const name = key.slice(this.#prefix.length);
      if (key.startsWith(this.#prefix) && !this.#texts.has(name)) this.#texts.set(name, text);
    }
    return this.#texts;
  }

  /** Gives whether it will outlast the page. */
  save(name: string, text: string): boolean {
    this.#texts.set(name, text);
    return (
      withStorage((storage) => {
        storage.setItem(this.#prefix + name, text);
        return true;
      }) ?? false
    );
  }

  delete(name: string): void {
    this.#texts.delete(name);
    withStorage((storage) => storage.removeItem(this.#prefix + name));
  }
}
