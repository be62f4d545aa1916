/** Lets equal tables share one array. */
export class TablePool {
  readonly #byHash = new Map<number, Int32Array[]>();

  /** The first table that it was given with these contents. */
  share(table: Int32Array): Int32Array {
    let hash = table.length;
    for (let i = 0; i < table.length; i++) hash = (Math.imul(hash, 31) + table[i]) & 0x3fffffff;
    const candidates = this.#byHash.get(hash) ?? [];
    const twin = candidates.find((candidate) => sameEntries(candidate, table));
    if (!twin) this.#byHash.set(hash, [...candidates, table]);
    return twin ?? table;
  }
}

/** Numbers tables so that two get the same number exactly if they have the same contents. */
export class TableIds {
  readonly #ids = new Map<Int32Array, number>();
  readonly #pool = new TablePool();

  of(table: Int32Array): number {
    const known = this.#ids.get(table);
    if (known !== undefined) return known;
    const id = this.#ids.get(this.#pool.share(table)) ?? this.#ids.size;
    this.#ids.set(table, id);
    return id;
  }
}

function sameEntries(a: Int32Array, b: Int32Array): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}
