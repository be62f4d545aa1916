import type { Access } from "../ops/table.js";
import { countUpTo } from "./variables.js";

/** One command's use of a variable or a matrix. An "update" both reads and writes, or writes only a part. */
export interface CommandAccess {
  readonly command: number;
  readonly access: Access;
}

/** The commands that access one variable or one matrix, in order. "None" is Infinity ahead and −1 behind. */
export class AccessList {
  readonly #commands: number[] = [];
  readonly #accesses: Access[] = [];
  /** Those that write or update. */
  readonly #writers: number[] = [];
  first = Infinity;
  /** The first that does more than set zeros. */
  firstNontrivial = Infinity;
  last = -1;
  lastWrite = -1;

  /** Commands must come in order. Different accesses by one command add up to an update. */
  record(command: number, access: Access, zeroing: boolean): void {
    if (command !== this.last) {
      this.#commands.push(command);
      this.#accesses.push(access);
      this.last = command;
      if (command < this.first) this.first = command;
      if (!zeroing && command < this.firstNontrivial) this.firstNontrivial = command;
    } else if (access !== this.#accesses[this.#accesses.length - 1]) {
      this.#accesses[this.#accesses.length - 1] = "update";
    }
    if (access !== "read" && command !== this.lastWrite) {
      this.#writers.push(command);
      this.lastWrite = command;
    }
  }

  accessAfter(command: number): Access | undefined {
    return this.#accesses.at(countUpTo(this.#commands, command));
  }

  writeAfter(command: number): number {
    return command < this.lastWrite ? this.#writers[countUpTo(this.#writers, command)] : Infinity;
  }

  toList(): CommandAccess[] {
    return this.#commands.map((command, i) => ({ command, access: this.#accesses[i] }));
  }
}
