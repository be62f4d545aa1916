/** The visitor's own configs, by name, in the browser's storage. Each has a key of its own, so that tabs can share them. */

const DRAFT = "stridewise-config:";
const CURRENT = "stridewise-current-config";

/** Also holds what the storage has refused, as it does when it is full or switched off. */
const drafts = new Map<string, string>();

function withStorage<Value>(use: (storage: Storage) => Value): Value | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export function allDrafts(): ReadonlyMap<string, string> {
  for (const [key, text] of withStorage(Object.entries<string>) ?? []) {
    if (key.startsWith(DRAFT) && !drafts.has(key.slice(DRAFT.length))) drafts.set(key.slice(DRAFT.length), text);
  }
  return drafts;
}

/** Gives whether it will outlast the page. */
export function saveDraft(name: string, text: string): boolean {
  drafts.set(name, text);
  return (
    withStorage((storage) => {
      storage.setItem(DRAFT + name, text);
      return true;
    }) ?? false
  );
}

export function deleteDraft(name: string): void {
  drafts.delete(name);
  withStorage((storage) => storage.removeItem(DRAFT + name));
}

/** The name of the config or example that was last on show. */
export const lastShown = () => withStorage((storage) => storage.getItem(CURRENT)) ?? "";

export function rememberShown(name: string): void {
  withStorage((storage) => storage.setItem(CURRENT, name));
}
