import { UnsupportedError } from "../../base/errors.js";
import type { AdapterInfo, Backend } from "../backend.js";
import { WebGpuBackend } from "./backend.js";
import { MAX_SLOTS, THREADS } from "./kernel.js";

export interface WebGpuOptions {
  /** The caller's own `GPUDevice`, which is used as it is and never destroyed. */
  readonly device?: object;
  readonly maxMemoryBytes?: number;
  readonly strict?: boolean;
}

/** Finds the platform's WebGPU, or throws `UnsupportedError`. */
export type FindGpu = () => GPU | Promise<GPU>;

/** What the kernels cannot do without. WebGPU's defaults are enough. */
const NEEDS = { maxStorageBuffersPerShaderStage: MAX_SLOTS + 1, maxComputeInvocationsPerWorkgroup: THREADS } as const;

/** Not every platform calls these fallback adapters. The last two are Windows's. */
const SOFTWARE_ADAPTERS = /swiftshader|llvmpipe|\bwarp\b|basic render driver/i;

/** Throws `UnsupportedError` if there is no device to be had. */
export async function createWebGpuBackend(options: WebGpuOptions, findGpu: FindGpu): Promise<Backend> {
  const given = options.device as GPUDevice | undefined;
  const device = given ?? (await requestDevice(await findGpu()));
  for (const name of Object.keys(NEEDS) as (keyof typeof NEEDS)[]) {
    if (device.limits[name] >= NEEDS[name]) continue;
    throw new UnsupportedError(`the device's ${name} is ${device.limits[name]}, and must be ${NEEDS[name]}`);
  }
  const adapter = adapterOf(device.adapterInfo);
  return new WebGpuBackend({
    device,
    ownsDevice: !given,
    info: { backend: "webgpu", kernels: "wgsl", threads: 1, adapter, reasons: [describeAdapter(adapter)] },
    maxMemoryBytes: options.maxMemoryBytes ?? Infinity,
    strict: options.strict ?? false,
  });
}

async function requestDevice(gpu: GPU): Promise<GPUDevice> {
  const refuse = (cause: Error) => {
    throw new UnsupportedError(`the platform gave no device (${cause.message})`, { cause });
  };
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" }).catch(refuse);
  if (!adapter) throw new UnsupportedError("no adapter was found");
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  return adapter.requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } }).catch(refuse);
}

/** Browsers may withhold any part of this, and older ones all of it. */
function adapterOf(info: GPUAdapterInfo | undefined): AdapterInfo {
  const name = [info?.vendor, info?.architecture, info?.description].filter(Boolean).join(", ");
  return Object.freeze({ name, isSoftware: Boolean(info?.isFallbackAdapter) || SOFTWARE_ADAPTERS.test(name) });
}

function describeAdapter({ name, isSoftware }: AdapterInfo): string {
  return `The WebGPU adapter is ${name || "not named"}${isSoftware ? ", which is software and not a GPU" : ""}.`;
}
