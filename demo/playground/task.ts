/** Runs a visitor's code as if it were a module. Every step keeps its lines where they are, so that errors can name them. */

import { transform } from "sucrase";
import type { Report } from "../worker/protocol.js";
import { describeImage, describePlot, describeValues, type Output } from "./outputs.js";

export interface Failure {
  readonly kind: "failure";
  readonly message: string;
  readonly line?: number;
}

/** A worker has no import map, so imports are turned into calls that look here. */
const MODULES: Readonly<Record<string, () => Promise<object>>> = {
  stridewise: () => import("stridewise"),
  "stridewise/linalg": () => import("stridewise/linalg"),
  "stridewise/fft": () => import("stridewise/fft"),
  "stridewise/nn": () => import("stridewise/nn"),
  "stridewise/io": () => import("stridewise/io"),
  "stridewise/audio": () => import("stridewise/audio"),
  "stridewise/nnet": () => import("stridewise/nnet"),
  "stridewise/train": () => import("stridewise/train"),
};

/** What stack traces call the code. */
const SCRIPT = "playground-code";

/** An endless loop must not flood the page, which has to stay free to cancel it. */
const MOST_OUTPUTS = 300;

/** Gives the time that the code took. A failure is reported, and not thrown, since it may come after the end. */
export async function play(code: string, report: Report<Output | Failure>): Promise<number> {
  const fail = (error: unknown, line?: number) =>
    report({ kind: "failure", message: String(error), line: lineInStack(error) ?? line }, 0);
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    fail(event.reason);
  });
  addEventListener("error", (event) => {
    event.preventDefault();
    fail(event.error, event.lineno);
  });

  let count = 0;
  const send = (describe: () => Output[]) => {
    if (count++ < MOST_OUTPUTS) for (const output of describe()) report(output, 0);
    else if (count === MOST_OUTPUTS + 1) report({ kind: "text", text: `Only ${MOST_OUTPUTS} outputs are shown.` }, 0);
  };
  const show = (...values: unknown[]) => send(() => describeValues(values));
  const globals = {
    show,
    plot: (...given: Parameters<typeof describePlot>) => send(() => [describePlot(...given)]),
    image: (...given: Parameters<typeof describeImage>) => send(() => [describeImage(...given)]),
    console: { ...console, log: show, info: show, warn: show, error: show, table: show },
    require: await loadModules(code),
    exports: {},
  };

  const start = performance.now();
  try {
    await compile(code, Object.keys(globals), fail)?.(...Object.values(globals));
  } catch (error) {
    fail(error);
  }
  return performance.now() - start;
}

function compile(code: string, names: string[], fail: (error: unknown, line?: number) => void) {
  let body: string;
  try {
    body = transform(code, { transforms: ["typescript", "imports"], disableESTransforms: true }).code;
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    return fail(`SyntaxError: ${message.replace(/ \(\d+:\d+\)$/, "")}`, loc?.line);
  }
  try {
    // The inner function lets the code declare these names for itself.
    // biome-ignore lint/security/noGlobalEval: running the visitor's own code is the page's purpose
    return globalThis.eval(`(${names}) => (async () => {${body}\n})()\n//# sourceURL=${SCRIPT}`) as (
      ...values: unknown[]
    ) => Promise<void>;
  } catch (error) {
    // Such an error, as for a name that is declared twice, tells its line only to the "error" event.
    return reportError(error);
  }
}

/** Fetches only the modules that the code names. */
async function loadModules(code: string): Promise<(name: string) => object> {
  const named = Object.entries(MODULES).filter(([name]) => code.includes(name));
  const loaded = new Map(await Promise.all(named.map(async ([name, load]) => [name, await load()] as const)));
  return (name) => {
    const module = loaded.get(name);
    if (!module)
      throw new TypeError(`"${name}" cannot be imported here. These can: ${Object.keys(MODULES).join(", ")}`);
    return new Proxy<Record<string | symbol, unknown>>(
      { ...module, __esModule: true },
      {
        get(exports, key) {
          // `await` looks for a "then".
          if (key in exports || key === "then" || typeof key === "symbol") return exports[key];
          throw new SyntaxError(`"${name}" has no export "${key}"`);
        },
      },
    );
  };
}

function lineInStack(error: unknown): number | undefined {
  const line = new RegExp(`${SCRIPT}:(\\d+)`).exec((error as Error | undefined)?.stack ?? "")?.[1];
  return line === undefined ? undefined : Number(line);
}

// The library's errors are thrown many calls below the visitor's line.
Error.stackTraceLimit = 100;
