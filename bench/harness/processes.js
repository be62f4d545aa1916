// Contestants that are whole processes: Kaldi's programs, and ours. Node only.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { ROOT } from "../prepare.js";
import { Skip } from "./row.js";

const ENVIRONMENT = { ...process.env, OPENBLAS_NUM_THREADS: "1", MKL_NUM_THREADS: "1", OMP_NUM_THREADS: "1" };

/** Some hosts set these, which keeps OpenBLAS from the fastest kernels of the processor. A user's Kaldi is not held back. */
const { OPENBLAS_CORETYPE: _coreType, OPENBLAS_L2_SIZE: _cacheSize, ...NATIVE_ENVIRONMENT } = ENVIRONMENT;

const environmentOf = (native) => (native ? { ...NATIVE_ENVIRONMENT, OPENBLAS_VERBOSE: "2" } : ENVIRONMENT);

export const CLI = join(ROOT, "dist", "cli.js");

export const programPath = (name) => join(ROOT, "bench", "programs", name);

/** Node, made to print its peak memory, which `peakMegabytes` reads from what `execute` gives. */
export const MEASURED_NODE = [process.execPath, "--import", pathToFileURL(programPath("report-memory.js")).href];
export const peakMegabytes = ({ stderr }) => Number(/^peak bytes: (\d+)$/m.exec(stderr)?.[1]) / 1e6;

/** Resolves to `{ stdout, stderr }`, or rejects with what the program said. Node counts as `native` if it loads a BLAS. */
export function execute([program, ...args], { native = program !== process.execPath } = {}) {
  return promisify(execFile)(program, args, { env: environmentOf(native), maxBuffer: 2 ** 28 });
}

/** A Node program that lasts as long as the row. `ask` sends it a message, if one is given, and gives its next. */
export function startChild({ defer }, args, native) {
  const child = spawn(process.execPath, args, {
    env: environmentOf(native),
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  defer(() => child.kill());
  const handle = {
    stderr: "",
    async ask(message) {
      if (message !== undefined) child.send(message);
      return (await Promise.race([once(child, "message"), ended]))[0];
    },
  };
  const ended = once(child, "close").then(() => Promise.reject(new Error(handle.stderr)));
  child.stderr.on("data", (text) => (handle.stderr += text));
  return handle;
}

/** The kernel that OpenBLAS chose in a native program, such as "SkylakeX", from what `execute` gives. */
export const blasKernel = ({ stderr }) => /^Core: (\S+)/m.exec(stderr)?.[1] ?? "unknown";

export function kaldiProgram(name) {
  const paths = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  const path = paths.find((candidate) => existsSync(candidate));
  if (path) return path;
  throw new Skip(`It needs ${name} on PATH: micromamba create -p PREFIX -c conda-forge 'kaldi=5.5.1172=cpu*'`);
}

/** A folder that lasts as long as the row. */
export async function scratchFolder({ defer }) {
  const folder = await mkdtemp(join(tmpdir(), "stridewise-bench-"));
  defer(() => rm(folder, { recursive: true }));
  return folder;
}
