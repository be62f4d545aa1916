/** Which builds of the kernels a platform can run, and how one is loaded. */

import { extract } from "../../base/embedded.js";
import { BackendError, UnsupportedError } from "../../base/errors.js";
import { indexError } from "../../ops/defs/check-indexes.js";
import { refuseMatrix } from "../../ops/defs/linalg/fault.js";
import { version } from "./builds/version.generated.js";
import { importsOf } from "./imports.js";

type Instructions = "simd" | "relaxed-simd";

export interface Build {
  readonly instructions: Instructions;
  /** Whether it is compiled for shared memory, which threads need. No module takes both kinds. */
  readonly shared: boolean;
}

export interface Kernels {
  run(address: number, bytes: number): void;
}

const BUILDS = {
  simd: {
    plain: () => import("./builds/simd.generated.js"),
    shared: () => import("./builds/simd-shared.generated.js"),
  },
  "relaxed-simd": {
    plain: () => import("./builds/relaxed-simd.generated.js"),
    shared: () => import("./builds/relaxed-simd-shared.generated.js"),
  },
};

/** Instructions that take the vector in local 0 and leave one. */
const PROBES = {
  simd: [0x20, 0, 0xfd, 0x62], // i8x16.popcnt
  "relaxed-simd": [0x20, 0, 0x20, 0, 0x20, 0, 0xfd, 0x85, 0x02], // f32x4.relaxed_madd
};

export function supports(instructions: Instructions): boolean {
  const section = (id: number, ...bytes: number[]) => [id, bytes.length, ...bytes];
  const body = [0, ...PROBES[instructions], 0x0b];
  const module = Uint8Array.of(
    ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    ...section(1, 1, 0x60, 1, 0x7b, 1, 0x7b), // One type: v128 → v128.
    ...section(3, 1, 0), // One function of that type,
    ...section(10, 1, body.length, ...body), // and its code.
  );
  return typeof WebAssembly === "object" && WebAssembly.validate(module);
}

/** Reads the label that the build script gave a module. Undefined for any other module, or another version's. */
export function buildOf(module: WebAssembly.Module): Build | undefined {
  const [label] = WebAssembly.Module.customSections(module, "stridewise");
  const [target, builtFrom] = new TextDecoder().decode(label).split(" ");
  if (builtFrom !== version) return undefined;
  return { instructions: target.startsWith("relaxed") ? "relaxed-simd" : "simd", shared: target.endsWith("shared") };
}

export async function compileKernels({ instructions, shared }: Build): Promise<WebAssembly.Module> {
  try {
    const { embedded } = await BUILDS[instructions][shared ? "shared" : "plain"]();
    return await WebAssembly.compile(extract(embedded));
  } catch (cause) {
    // The builds are valid, so this is a policy, such as a page's Content Security Policy.
    const Failure = cause instanceof WebAssembly.CompileError ? UnsupportedError : BackendError;
    throw new Failure(`The ${instructions} kernels did not load: ${cause}`, { cause });
  }
}

function refuseIndex(index: number, lowest: number, limit: number): never {
  throw indexError(index, lowest, limit);
}

/** `checkWorkers` is called now and then while the calling thread waits for others, and may throw. */
export function instantiateKernels(
  module: WebAssembly.Module,
  memory: WebAssembly.Memory,
  checkWorkers: (round: number) => void = () => {},
): Kernels {
  const imports = importsOf(memory, { checkWorkers, refuseIndex, refuseMatrix }, () => instance.exports);
  // The kernels have no strings or objects, so AssemblyScript's loader would only add to the tensor entry.
  const instance: WebAssembly.Instance = new WebAssembly.Instance(module, imports);
  return instance.exports as unknown as Kernels;
}
