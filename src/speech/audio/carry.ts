/**
 * The state that a stream's stages keep between pieces. If a later stage throws, as when memory runs out, the earlier
 * ones must be rolled back too. A shallow copy does that, so a stage must replace its fields and never mutate their arrays.
 */
export class Carry {
  readonly #records: object[] = [];

  /** Registers a stage's state for rollback, and returns it. */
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
