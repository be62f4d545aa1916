import { UnsupportedError } from "../base/errors.js";

/** Dawn's devices stop working when the object that they came from is collected, so it is kept. */
let gpu: GPU | undefined;

/** WebGPU from the `webgpu` package, an optional peer dependency. */
export async function findNodeGpu(): Promise<GPU> {
  try {
    const { create } = await import("webgpu");
    gpu ??= create([]);
    return gpu;
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const problem = code === "ERR_MODULE_NOT_FOUND" ? "is missing: npm install webgpu" : `did not load (${message})`;
    throw new UnsupportedError(`in Node it needs the webgpu package, which ${problem}`, { cause });
  }
}
