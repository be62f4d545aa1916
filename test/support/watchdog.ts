/** No timer fires during an endless loop, so another thread watches the rounds of a fuzzer, and ends a process that hangs. */

import { mkdirSync, writeFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";

const HANG_SECONDS = Number(process.env.FUZZ_HANG_SECONDS ?? 30);
const FOLDER = "build/fuzz";
const MAX_INPUT_BYTES = 2 ** 22;

const WATCH = `
  const { state, input, name, path, seconds } = require("node:worker_threads").workerData;
  const fs = require("node:fs");
  let seen, start, idle;
  setInterval(() => {
    const [round, length] = state;
    if (round !== seen) [seen, start, idle] = [round, process.cpuUsage(), 0];
    const { user, system } = process.cpuUsage(start);
    // An endless loop uses the processor. An endless wait does not, and is given ten times as long.
    if ((user + system) / 1e6 < seconds && idle++ < 10 * seconds) return;
    fs.writeFileSync(path, input.subarray(0, length));
    fs.writeSync(2, \`HANG: \${name} has been at one input for over \${seconds} s. It is in \${path}\\n\`);
    process.kill(process.pid, "SIGKILL");
  }, 1000);
`;

export class Watchdog {
  readonly #name: string;
  readonly #path: string;
  /** The number of the round, and the length of its input. */
  readonly #state = new Int32Array(new SharedArrayBuffer(8));
  readonly #input = new Uint8Array(new SharedArrayBuffer(MAX_INPUT_BYTES));
  readonly #worker: Worker;
  #start = process.cpuUsage();
  #slowestSeconds = 0;
  /** The processor time of all finished rounds. */
  seconds = 0;

  constructor(name: string, seed: number) {
    this.#name = name;
    this.#path = `${FOLDER}/${name.replace(/\W+/g, "-")}-${seed}`;
    mkdirSync(FOLDER, { recursive: true });
    const workerData = { state: this.#state, input: this.#input, name, path: this.#path, seconds: HANG_SECONDS };
    this.#worker = new Worker(WATCH, { eval: true, execArgv: [], workerData });
  }

  async startRound(input: Uint8Array): Promise<void> {
    this.#endRound();
    // The test runner needs a turn now and then.
    if (this.#state[0] % 256 === 0) await setImmediate();
    this.#input.set(input);
    this.#state.set([this.#state[0] + 1, input.length]);
  }

  /** Says where it has put the input of this round. */
  saveInput(suffix = ""): string {
    writeFileSync(this.#path + suffix, this.#input.subarray(0, this.#state[1]));
    return `(in ${this.#path}${suffix})`;
  }

  report(counts: string): void {
    this.#endRound();
    const slowest = `${this.#slowestSeconds.toFixed(2)} s of CPU (in ${this.#path}.slowest)`;
    console.log(`${this.#name}: ${counts} in ${this.seconds.toFixed(0)} s; the slowest took ${slowest}`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#worker.terminate();
  }

  #endRound(): void {
    const { user, system } = process.cpuUsage(this.#start);
    const seconds = (user + system) / 1e6;
    this.#start = process.cpuUsage();
    this.seconds += seconds;
    if (seconds <= this.#slowestSeconds) return;
    this.#slowestSeconds = seconds;
    this.saveInput(".slowest");
  }
}
