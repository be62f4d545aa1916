/** Keeps the values that were used last. */
export class Cache<Value> {
  /** The least recently used first. */
  readonly #values = new Map<string, Value>();
  readonly #capacity: number;
  readonly #onDrop: ((value: Value) => void) | undefined;

  constructor(capacity: number, onDrop?: (value: Value) => void) {
    this.#capacity = capacity;
    this.#onDrop = onDrop;
  }

  get(key: string, make: () => Value): Value {
    const value = this.#values.get(key) ?? make();
    this.#values.delete(key);
    this.#values.set(key, value);
    this.#shrinkTo(this.#capacity);
    return value;
  }

  clear(): void {
    this.#shrinkTo(0);
  }

  #shrinkTo(size: number): void {
    while (this.#values.size > size) {
      const [[key, value]] = this.#values;
      this.#values.delete(key);
      this.#onDrop?.(value);
    }
  }
}

/** For a map that need never drop a value. */
export function getOrMake<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => Value,
): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
