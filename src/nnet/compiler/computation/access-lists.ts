/** The store behind `ComputationAnalysis`: who accesses what, in flat arrays, since a computation can have millions. */

import type { Access } from "../../../ops/definition.js";
import { FIRST_CAPACITY, grown } from "./growth.js";
import { countUpTo } from "./variables.js";

/** One command's use of a variable or a matrix. An "update" both reads and writes, or writes only a part. */
export interface CommandAccess {
  /** Its position in the list. */
  readonly command: number;
  /** What it does to the contents. */
  readonly access: "read" | "write" | "update";
}

/** The log stores an access as its position in this list. */
const ACCESSES: readonly Access[] = ["read", "write", "update"];
const [READ, WRITE, UPDATE] = [0, 1, 2];

/** The log sorted by subject: entries starts[s] up to starts[s + 1] are subject s's, in order of command. */
interface SortedLog {
  readonly starts: Int32Array;
  readonly commands: Int32Array;
  readonly accesses: Uint8Array;
  /** For each entry, the first command from it on that writes the subject. */
  readonly nextWrites: Int32Array;
}

/**
 * For each of many subjects, which are variables or matrices, the commands that access it. All are kept in one
 * flat log, which is sorted only if someone asks for more than the first and the last.
 */
export class AccessLists {
  /** By subject, the first command to access it, or the number of commands if none does. */
  readonly first: Int32Array;
  /** The same, not counting commands that set zeros. */
  readonly firstNontrivial: Int32Array;
  /** By subject, the last command to access it, or −1. */
  readonly last: Int32Array;
  readonly lastWrite: Int32Array;
  readonly #end: number;
  #entries = 0;
  #subjects = new Int32Array(FIRST_CAPACITY);
  #commands = new Int32Array(FIRST_CAPACITY);
  #accesses = new Int32Array(FIRST_CAPACITY);
  readonly #newestEntries: Int32Array;
  #sorted?: SortedLog;

  constructor(subjects: number, commands: number) {
    this.#end = commands;
    this.first = new Int32Array(subjects).fill(commands);
    this.firstNontrivial = this.first.slice();
    this.last = new Int32Array(subjects).fill(-1);
    this.lastWrite = this.last.slice();
    this.#newestEntries = new Int32Array(subjects);
  }

  /** Commands must come in order, and before any question. Different accesses by one command make an update. */
  record(subject: number, command: number, access: Access, zeroing: boolean): void {
    const code = access === "read" ? READ : access === "write" ? WRITE : UPDATE;
    if (code !== READ) this.lastWrite[subject] = command;
    const previous = this.last[subject];
    if (previous === command) {
      const entry = this.#newestEntries[subject];
      if (this.#accesses[entry] !== code) this.#accesses[entry] = UPDATE;
      return;
    }
    if (previous < 0) this.first[subject] = command;
    if (!zeroing && command < this.firstNontrivial[subject]) this.firstNontrivial[subject] = command;
    this.last[subject] = command;
    const entry = this.#entries++;
    if (entry === this.#subjects.length) {
      this.#subjects = grown(this.#subjects);
      this.#commands = grown(this.#commands);
      this.#accesses = grown(this.#accesses);
    }
    this.#newestEntries[subject] = entry;
    this.#subjects[entry] = subject;
    this.#commands[entry] = command;
    this.#accesses[entry] = code;
  }

  /** The next access to the subject after `command`, if there is one. */
  accessAfter(subject: number, command: number): Access | undefined {
    return command < this.last[subject] ? ACCESSES[this.#log.accesses[this.#entryAfter(subject, command)]] : undefined;
  }

  /** The next command after `command` that writes the subject, or the number of commands. */
  writeAfter(subject: number, command: number): number {
    return command < this.lastWrite[subject] ? this.#log.nextWrites[this.#entryAfter(subject, command)] : this.#end;
  }

  list(subject: number): CommandAccess[] {
    const { starts, commands, accesses } = this.#log;
    const start = starts[subject];
    return Array.from(commands.subarray(start, starts[subject + 1]), (command, i) => ({
      command,
      access: ACCESSES[accesses[start + i]],
    }));
  }

  #entryAfter(subject: number, command: number): number {
    const { starts, commands } = this.#log;
    return countUpTo(commands, command, starts[subject], starts[subject + 1]);
  }

  get #log(): SortedLog {
    this.#sorted ??= this.#sort();
    return this.#sorted;
  }

  /** A counting sort, filled from the back: each subject's end counts down to its start. */
  #sort(): SortedLog {
    const subjects = this.#subjects.subarray(0, this.#entries);
    const starts = new Int32Array(this.first.length + 1);
    for (let i = 0; i < subjects.length; i++) starts[subjects[i]]++;
    for (let s = 1; s < starts.length; s++) starts[s] += starts[s - 1];
    const commands = new Int32Array(subjects.length);
    const nextWrites = new Int32Array(subjects.length);
    const accesses = new Uint8Array(subjects.length);
    const nextWrite = new Int32Array(this.first.length).fill(this.#end);
    for (let i = subjects.length - 1; i >= 0; i--) {
      const entry = --starts[subjects[i]];
      commands[entry] = this.#commands[i];
      accesses[entry] = this.#accesses[i];
      if (accesses[entry] !== READ) nextWrite[subjects[i]] = commands[entry];
      nextWrites[entry] = nextWrite[subjects[i]];
    }
    return { starts, commands, accesses, nextWrites };
  }
}
