// A race checks that contestants agree, warms them up, and times them in alternating rounds. A machine's speed drifts,
// so a ratio is only ever taken between times of the same round.

import { figure, median } from "./figure.js";

/**
 * @typedef {object} Contestant
 * @property {string} name
 * @property {() => unknown} run Does the work once, and returns its output or a promise of it. Timed.
 * @property {(output: unknown) => void} [release] Frees an output. Timed.
 * @property {() => Promise<unknown>} [tidy] Called after each turn. Not timed.
 * @property {(output: unknown) => ArrayLike<number> | Promise<ArrayLike<number>>} [read] An output's values. Absent
 *   only where the contestant does other work than the rest, and so has nothing to agree with.
 * @property {(repeats: number) => Promise<number>} [time] Its own clock, if it runs in another thread.
 * @property {number} [work] How much one run does, if that is not the race's `work`.
 * @property {() => unknown} [dispose] Called when the race ends.
 */

/** Rounds go on until `budgetMs` is spent, within these counts. */
const PACES = {
  full: { warmUpMs: 100, sampleMs: 15, budgetMs: 1500, leastRounds: 5, mostRounds: 21, processRounds: 5 },
  quick: { warmUpMs: 40, sampleMs: 8, budgetMs: 300, leastRounds: 2, mostRounds: 5, processRounds: 1 },
};

/** A first call that lasts this long has had its code optimised on the way. */
const SELF_WARMING_MS = 500;

const REHEARSAL = { runs: 20_000, mostMs: 1500 };

/** The largest difference allowed between results, relative to their largest value. */
const TOLERANCE = 1e-4;

/**
 * @param {Contestant[]} contestants
 * @param {object} options
 * @param {boolean} [options.quick]
 * @param {boolean} [options.processes] Each run is a new process: there is nothing to warm up, and the first run counts.
 * @param {number} [options.processRounds] For processes that take too long for the usual number.
 * @param {number} [options.work] How much one run does, in `unit`s.
 * @param {string} [options.unit] What rates are counted in, such as "GFLOP". Without it, times are shown.
 * @param {number} [options.tolerance]
 */
export async function race(contestants, { quick, processes, processRounds, work = 1, unit, tolerance = TOLERANCE }) {
  const pace = quick ? PACES.quick : { ...PACES.full, ...(processRounds && { processRounds }) };
  try {
    const firstMs = await checkAgreement(contestants, tolerance);
    const repeats = processes ? firstMs.map(() => 1) : await warmUp(contestants, firstMs, pace);
    const rounds = processes ? [firstMs] : [];
    const deadline = performance.now() + pace.budgetMs;
    const [least, most] = processes ? [pace.processRounds, pace.processRounds] : [pace.leastRounds, pace.mostRounds];
    while (rounds.length < least || (rounds.length < most && performance.now() < deadline)) {
      const times = [];
      for (let turn = 0; turn < contestants.length; turn++) {
        const i = (turn + rounds.length) % contestants.length;
        times[i] = await time(contestants[i], repeats[i]);
        await contestants[i].tidy?.();
      }
      rounds.push(times);
    }
    return new Standings(
      contestants.map((contestant, i) => [contestant, { ms: rounds.map((t) => t[i]), work: contestant.work ?? work }]),
      unit,
    );
  } finally {
    for (const contestant of contestants) await contestant.dispose?.();
  }
}

/**
 * A library's JavaScript is optimised only after some ten thousand calls, which large operands never reach. Until then a
 * call of TensorFlow.js costs 20 times what it should. So contestants on tiny operands are run that often before a race.
 */
export async function rehearse(contestants) {
  for (const contestant of contestants) {
    const end = performance.now() + REHEARSAL.mostMs;
    for (let runs = 0; runs < REHEARSAL.runs && performance.now() < end; runs += 100) await time(contestant, 100);
  }
}

/** Milliseconds for each of `repeats` runs. A contestant that is synchronous does not pay for an `await`. */
async function time(contestant, repeats) {
  if (contestant.time) return contestant.time(repeats);
  const { run, release } = contestant;
  const start = performance.now();
  for (let i = 0; i < repeats; i++) {
    let output = run();
    if (output instanceof Promise) output = await output;
    release?.(output);
  }
  return (performance.now() - start) / repeats;
}

/** Runs each contestant once, compares its result with the first's, and returns the times. */
async function checkAgreement(contestants, tolerance) {
  const times = [];
  let reference;
  for (const { name, run, read, release } of contestants) {
    const start = performance.now();
    const output = await run();
    times.push(performance.now() - start);
    if (read) {
      const values = await read(output);
      const difference = reference ? relativeDifference(values, reference.values) : 0;
      if (!(difference <= tolerance)) {
        throw new Error(`${name} differs from ${reference.name} by ${difference} of the largest value`);
      }
      reference ??= { name, values: values.slice() };
    }
    release?.(output);
  }
  return times;
}

/** NaN, which passes no test, if either holds a NaN or both are empty or all zero. */
function relativeDifference(values, reference) {
  if (values.length !== reference.length) return Number.POSITIVE_INFINITY;
  let [difference, largest] = [0, 0];
  for (let i = 0; i < values.length; i++) {
    difference = Math.max(difference, Math.abs(values[i] - reference[i]));
    largest = Math.max(largest, Math.abs(reference[i]));
  }
  return difference / largest;
}

/** Returns how many runs of each contestant fill a sample. The second pass meets the code that the first got optimised. */
async function warmUp(contestants, firstMs, { warmUpMs, sampleMs }) {
  const latest = [...firstMs];
  for (let pass = 0; pass < 2; pass++) {
    for (const [i, contestant] of contestants.entries()) {
      if (latest[i] >= SELF_WARMING_MS) continue;
      const end = performance.now() + warmUpMs;
      for (let repeats = 1; performance.now() < end; repeats *= 2) latest[i] = await time(contestant, repeats);
    }
  }
  return latest.map((ms) => Math.ceil(sampleMs / ms));
}

/** The times of a race, from which a row takes its figures. */
class Standings {
  #entries;
  #unit;

  constructor(entries, unit) {
    this.#entries = new Map(entries);
    this.#unit = unit;
  }

  /** The contestant with the best median. */
  fastest(contestants) {
    return contestants.toSorted((a, b) => median(this.#costs(a)) - median(this.#costs(b)))[0];
  }

  /** How many times as fast as `rival` the `subject` is, for the same work. */
  speed(subject, rival, atLeast) {
    return this.#figure(subject, rival, this.#ratios(rival, subject), { unit: "× speed", atLeast });
  }

  /** How many times as long as `rival` the `subject` takes, for the same work. */
  time(subject, rival, atMost) {
    return this.#figure(subject, rival, this.#ratios(subject, rival), { unit: "× time", atMost });
  }

  /** The speed against each rival. The target is held against the fastest. */
  speeds(subject, rivals, atLeast) {
    const fastest = this.fastest(rivals);
    return rivals.map((rival) => this.speed(subject, rival, rival === fastest ? atLeast : undefined));
  }

  #costs(contestant) {
    const { ms, work } = this.#entries.get(contestant);
    return ms.map((time) => time / work);
  }

  #ratios(over, under) {
    const divisors = this.#costs(under);
    return this.#costs(over).map((cost, round) => cost / divisors[round]);
  }

  #figure(subject, rival, ratios, options) {
    const sides = [subject, rival].map((contestant) => {
      const ms = median(this.#costs(contestant));
      return this.#unit ? { value: 1000 / ms, unit: `${this.#unit}/s` } : { value: ms, unit: "ms" };
    });
    return { ...figure(`${subject.name} : ${rival.name}`, ratios, options), sides };
  }
}
