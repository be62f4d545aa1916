import { formatDuration } from "../duration.js";
import type { Job } from "./jobs.js";

const BAR_WIDTH = 24;

/** How far the jobs have come. Each counts the same, since their lengths are not known until they are opened. */
export class Progress {
  readonly #jobCount: number;
  readonly #started = Date.now();
  /** The share that is done of each running job whose length is known. */
  readonly #running = new Map<Job, number>();
  #finished = 0;
  #secondsHeard = 0;

  constructor(jobCount: number) {
    this.#jobCount = jobCount;
  }

  advance(job: Job, seconds: number, totalSeconds?: number): void {
    this.#secondsHeard += seconds;
    if (totalSeconds) this.#running.set(job, Math.min(1, (this.#running.get(job) ?? 0) + seconds / totalSeconds));
  }

  finish(job: Job): void {
    this.#running.delete(job);
    this.#finished++;
  }

  /** Live audio has no known end, and so no bar. */
  toString(): string {
    const share = [...this.#running.values()].reduce((sum, it) => sum + it, this.#finished) / this.#jobCount;
    const heard = `${formatDuration(this.#secondsHeard)} of audio`;
    if (share === 0) return heard;
    const bar = "#".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "-");
    const count = this.#jobCount > 1 ? `${this.#finished}/${this.#jobCount}, ` : "";
    const secondsLeft = ((Date.now() - this.#started) / 1000) * (1 / share - 1);
    return `[${bar}] ${Math.floor(100 * share)}%  ${count}${heard}, ${formatDuration(secondsLeft)} left`;
  }
}
