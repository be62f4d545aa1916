/**
 * What the stages of one recording carry from piece to piece. A piece passes through several, and a later one may
 * run out of memory, so all are put back together. Stages replace their fields, and never change what one holds.
 */
export class Carry {
  readonly #records: object[] = [];

  keep<Fields extends object>(record: Fields): Fields {
    this.#records.push(record);
    return record;
  }

  /** If `action` throws, every record is as it was before. */
  atomically<T>(action: () => T): T {
    const before = this.#records.map((record) => ({ ...record }));
    try {
      return action();
    } catch (error) {
      this.#records.length = before.length;
      for (const [i, record] of this.#records.entries()) Object.assign(record, before[i]);
      throw error;
    }
  }
}
