/** Numbers tables so that two get the same number exactly if they have the same contents. */
export class TableIds {
  readonly #ids = new Map<Int32Array, number>();
  /** One table for each contents. */
  readonly #byHash = new Map<number, Int32Array[]>();

  of(table: Int32Array): number {
    const known = this.#ids.get(table);
    if (known !== undefined) return known;
    let hash = table.length;
    for (let i = 0; i < table.length; i++) hash = (Math.imul(hash, 31) + table[i]) & 0x3fffffff;
    const candidates = this.#byHash.get(hash) ?? [];
    const twin = candidates.find((candidate) => sameEntries(candidate, table));
    if (!twin) this.#byHash.set(hash, [...candidates, table]);
    const id = twin ? this.of(twin) : this.#ids.size;
    this.#ids.set(table, id);
    return id;
  }
}

function sameEntries(a: Int32Array, b: Int32Array): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}
