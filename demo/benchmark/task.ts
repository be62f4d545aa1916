import { type BackendInfo, createEngine, type Engine, type EngineOptions, UnsupportedError } from "stridewise";
import { THREADS } from "../worker/engine.js";
import type { Report } from "../worker/protocol.js";
import { bestTime } from "../worker/timing.js";
import { CONTESTANT_NAMES, CONTESTANTS, type ContestantName, WORKLOAD_NAMES, type WorkloadName } from "./lineup.js";
import { WORKLOADS } from "./workloads.js";

export type News = { readonly contestant: ContestantName } & (
  | { readonly kind: "entered"; readonly engine: BackendInfo }
  | { readonly kind: "absent"; readonly reason: string }
  | { readonly kind: "unsupported"; readonly workload: WorkloadName }
  | { readonly kind: "timed"; readonly workload: WorkloadName; readonly ms: number }
);

const OPTIONS: Readonly<Record<ContestantName, EngineOptions>> = {
  js: { backend: "js" },
  simd: { backend: "wasm" },
  threads: { backend: "wasm", threads: THREADS },
  webgpu: { backend: "webgpu" },
};

const BUDGET_MS = 400;

/** Relative to the largest value. Backends round differently, since they sum in different orders. */
const TOLERANCE = 1e-4;

export async function benchmark({ size }: { size: number }, report: Report<News>): Promise<void> {
  const engines = new Map<ContestantName, Engine>();
  try {
    for (const contestant of CONTESTANT_NAMES) {
      const entry = await enter(contestant);
      if (typeof entry === "string") {
        report({ kind: "absent", contestant, reason: entry }, 0);
      } else {
        engines.set(contestant, entry);
        report({ kind: "entered", contestant, engine: entry.info }, 0);
      }
    }
    let done = 0;
    for (const workload of WORKLOAD_NAMES) {
      // The js backend runs first, and the others are checked against its answer.
      let expected: ArrayLike<number> | undefined;
      for (const [contestant, engine] of engines) {
        const part = ++done / (WORKLOAD_NAMES.length * engines.size);
        const tried = await attempt(workload, engine, size);
        if (!tried) {
          report({ kind: "unsupported", contestant, workload }, part);
          continue;
        }
        const { answer, repeat } = tried;
        expected ??= answer;
        if (!agree(answer, expected)) {
          throw new Error(`${CONTESTANTS[contestant].title} and plain JavaScript disagree on ${workload}`);
        }
        report({ kind: "timed", contestant, workload, ms: await bestTime(repeat, BUDGET_MS) }, part);
      }
    }
  } finally {
    for (const engine of engines.values()) engine.dispose();
  }
}

/** An engine, or why this browser has none of that kind. */
async function enter(contestant: ContestantName): Promise<Engine | string> {
  if (contestant === "threads" && THREADS === 1) return "This machine has one core.";
  if (contestant === "threads" && !crossOriginIsolated)
    return "Threads cannot run: the page is not cross-origin isolated.";
  try {
    const engine = await createEngine(OPTIONS[contestant]);
    const { threads, reasons } = engine.info;
    if (contestant !== "threads" || threads > 1) return engine;
    engine.dispose();
    return reasons.join(" ");
  } catch (error) {
    if (error instanceof UnsupportedError) return error.message;
    throw error;
  }
}

/** A trial and its answer, or nothing if the backend does not have that kind of work. */
async function attempt(workload: WorkloadName, engine: Engine, size: number) {
  try {
    const trial = await WORKLOADS[workload](engine, size);
    return { repeat: trial.repeat, answer: await trial.answer() };
  } catch (error) {
    if (error instanceof UnsupportedError) return undefined;
    throw error;
  }
}

function agree(actual: ArrayLike<number>, expected: ArrayLike<number>): boolean {
  let [difference, largest] = [0, 0];
  for (let i = 0; i < actual.length; i++) {
    difference = Math.max(difference, Math.abs(actual[i] - expected[i]));
    largest = Math.max(largest, Math.abs(expected[i]));
  }
  return actual.length === expected.length && difference <= TOLERANCE * largest;
}
