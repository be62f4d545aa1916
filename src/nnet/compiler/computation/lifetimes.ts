import type { Computation } from "./computation.js";

const ALLOCATED = 1;
const EVER_ALLOCATED = 2;
const PROVIDED = 4;
/** Allocated more than once, swapped or compressed. */
const COMPLICATED = 8;

/** When each matrix is allocated and released, going once through the commands. */
export class Lifetimes {
  /** By matrix, as of the last command. */
  readonly #flags: Uint8Array;
  /** By matrix, the head of a linked list in `#releases`: its deallocations and swaps, last first. */
  readonly #lastReleases: Int32Array;
  readonly #releases: { readonly command: number; readonly previous: number }[] = [];
  readonly #loops: boolean;

  constructor({ matrices, commands }: Computation) {
    this.#flags = new Uint8Array(matrices.length);
    this.#lastReleases = new Int32Array(matrices.length).fill(-1);
    this.#loops = commands.at(-1)?.kind === "goto";
    const flags = this.#flags;
    for (let c = 0; c < commands.length; c++) {
      const command = commands[c];
      switch (command.kind) {
        case "allocate":
          this.#allocate(command.matrix);
          break;
        case "acceptInput":
          if (!(flags[command.target.matrix] & ALLOCATED)) this.#allocate(command.target.matrix);
          break;
        case "deallocate":
          this.#release(command.matrix, c);
          break;
        case "swap": {
          const [first, second] = [this.#release(command.matrix, c), this.#release(command.other, c)];
          flags[command.matrix] |= COMPLICATED | second;
          flags[command.other] |= COMPLICATED | first;
          break;
        }
        case "compress":
          flags[command.matrix] |= COMPLICATED;
          break;
        case "provideOutput":
          flags[command.source.matrix] |= PROVIDED;
      }
    }
  }

  /**
   * Whether the matrix is allocated once, outside any loop, and is never swapped or compressed. Only then does its
   * list of accesses tell everything about it, so that a pass may change it.
   */
  hasOneLifetime(matrix: number): boolean {
    return (this.#flags[matrix] & (EVER_ALLOCATED | COMPLICATED)) === EVER_ALLOCATED && !this.#loops;
  }

  isProvided(matrix: number): boolean {
    return (this.#flags[matrix] & PROVIDED) !== 0;
  }

  /** The first command after `command` that releases the matrix, or else the one that left it unallocated for good. */
  release(matrix: number, command: number): number | undefined {
    let release = this.#releases[this.#lastReleases[matrix]];
    if (!release || (release.command <= command && this.#flags[matrix] & ALLOCATED)) return undefined;
    while (this.#releases[release.previous]?.command > command) release = this.#releases[release.previous];
    return release.command;
  }

  #allocate(matrix: number): void {
    this.#flags[matrix] |= ALLOCATED | (this.#flags[matrix] & EVER_ALLOCATED ? COMPLICATED : EVER_ALLOCATED);
  }

  /** Returns ALLOCATED if there was something to release, and otherwise 0. */
  #release(matrix: number, command: number): number {
    const allocated = this.#flags[matrix] & ALLOCATED;
    if (allocated)
      this.#lastReleases[matrix] = this.#releases.push({ command, previous: this.#lastReleases[matrix] }) - 1;
    this.#flags[matrix] &= ~ALLOCATED;
    return allocated;
  }
}
