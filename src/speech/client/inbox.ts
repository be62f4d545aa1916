/** Turns events into something that a loop can wait for, and loses none while the loop is busy. */
export class Inbox<Item> {
  readonly #items: Item[] = [];
  #wake = () => {};

  put(item: Item): void {
    this.#items.push(item);
    this.#wake();
  }

  /** For one taker at a time. */
  async take(): Promise<Item> {
    while (this.#items.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
    return this.#items.shift() as Item;
  }
}
