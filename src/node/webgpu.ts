import { UnsupportedError } from "../base/errors.js";

/** Shaders then clear their own workgroup memory, as on Metal and Direct3D. SwiftShader is very slow to do it for them. */
const DAWN_OPTIONS = ["disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension"];

/** Dawn's devices stop working when the object that they came from is collected, so it is kept. */
let gpu: GPU | undefined;

/** WebGPU from the `webgpu` package, an optional peer dependency. */
export async function findNodeGpu(): Promise<GPU> {
  try {
    const { create } = await import("webgpu");
    gpu ??= create(DAWN_OPTIONS);
    return gpu;
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const problem = code === "ERR_MODULE_NOT_FOUND" ? "is missing: npm install webgpu" : `did not load (${message})`;
    throw new UnsupportedError(`in Node it needs the webgpu package, which ${problem}`, { cause });
  }
}
