import type { BackendName } from "../../backend/backend.js";
import { ArgumentError } from "../../base/errors.js";

export interface EngineOptions {
  /**
   * What to compute with, or a list from which the first that the platform has is taken.
   * The default is `["wasm", "js"]`.
   */
  readonly backend?: BackendName | readonly BackendName[];
  /**
   * How many threads the wasm backend computes on, counting the caller's. The default is 1. Results do not
   * depend on it. Where threads are not to be had, one runs, and `engine.info.reasons` says why.
   */
  readonly threads?: number;
  /** Gives up relaxed SIMD, whose rounding depends on the processor, for the same bits on every machine. */
  readonly strict?: boolean;
  /** The most that tensors and models may take together. The wasm backend can never have more than 4 GiB. */
  readonly maxMemoryBytes?: number;
  /** One of the files in `stridewise/wasm/`, already compiled, for platforms that do not compile bytes. */
  readonly module?: WebAssembly.Module;
}

export const MAX_THREADS = 256;

const BACKEND_NAMES: readonly unknown[] = ["wasm", "js", "webgpu"] satisfies BackendName[];

function isIntegerIn(value: unknown, least: number, greatest: number): boolean {
  return typeof value === "number" && Number.isInteger(value) && value >= least && value <= greatest;
}

const RULES: Readonly<Record<keyof EngineOptions, readonly [expected: string, test: (value: unknown) => boolean]>> = {
  backend: [
    '"wasm", "js" or "webgpu", or a list of at least one of them',
    (value) => [value].flat().length > 0 && [value].flat().every((name) => BACKEND_NAMES.includes(name)),
  ],
  threads: [`an integer from 1 to ${MAX_THREADS}`, (value) => isIntegerIn(value, 1, MAX_THREADS)],
  strict: ["true or false", (value) => typeof value === "boolean"],
  maxMemoryBytes: ["a positive integer", (value) => isIntegerIn(value, 1, Number.MAX_SAFE_INTEGER)],
  module: ["a WebAssembly.Module", (value) => typeof WebAssembly === "object" && value instanceof WebAssembly.Module],
};

function describe(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(describe).join(", ")}]`;
  if (typeof value === "string") return JSON.stringify(value);
  return typeof value === "object" && value !== null ? Object.prototype.toString.call(value) : String(value);
}

export function checkEngineOptions(options: EngineOptions): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new ArgumentError(`createEngine takes an object of options, not ${describe(options)}`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(RULES, name)) {
      throw new ArgumentError(`createEngine has no option ${describe(name)}; it has ${Object.keys(RULES).join(", ")}`);
    }
    const [expected, test] = RULES[name as keyof EngineOptions];
    if (value !== undefined && !test(value))
      throw new ArgumentError(`${name} must be ${expected}, not ${describe(value)}`);
  }
}
