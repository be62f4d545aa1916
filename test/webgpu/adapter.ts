/** WebGPU for the tests: Chromium's SwiftShader where there is one, unless VK_ICD_FILENAMES names another driver. */

import { existsSync } from "node:fs";
import { UnsupportedError } from "../../src/base/errors.js";
import { createEngine } from "../../src/entries/index-node.js";
import { findNodeGpu } from "../../src/node/webgpu.js";

const CHROMIUM_FOLDERS = ["/usr/lib/chromium", "/usr/lib64/chromium-browser", "/opt/google/chrome"];

const swiftShader = CHROMIUM_FOLDERS.map((folder) => `${folder}/vk_swiftshader_icd.json`).find(existsSync);
if (swiftShader) process.env.VK_ICD_FILENAMES ??= swiftShader;

/** Why WebGPU cannot be used here, if it cannot. */
export async function whyNoAdapter() {
  try {
    (await createEngine({ backend: "webgpu" })).dispose();
    return undefined;
  } catch (error) {
    if (error instanceof UnsupportedError) return error.message;
    throw error;
  }
}

/** A device with WebGPU's default limits. `limits` makes it claim lower ones, which no device can be asked for. */
export async function requestDevice(limits = {}) {
  const device = await (await (await findNodeGpu()).requestAdapter()).requestDevice();
  const real = device.limits;
  Object.defineProperty(device, "limits", { value: new Proxy({}, { get: (_, name) => limits[name] ?? real[name] }) });

  const { createBindGroup } = device;
  device.createBindGroup = (descriptor) => {
    const longest = Math.max(...descriptor.entries.slice(2).map(({ resource }) => resource.size));
    if (longest > device.limits.maxStorageBufferBindingSize) throw new Error(`A binding has ${longest} bytes`);
    return createBindGroup.call(device, descriptor);
  };
  return Object.assign(device, { [Symbol.dispose]: () => device.destroy() });
}
