/** Turns dispatches into WebGPU's own objects, and records them. */

import type { Block } from "../../ops/view.js";
import { bufferOf } from "./buffers.js";
import { type Kernel, sourceOf } from "./kernel.js";
import type { Dispatch } from "./lowering.js";

/** The value of `GPUShaderStage.COMPUTE`. */
const COMPUTE_STAGE = 0x4;

export const WORD_BYTES = 4;

export interface Command {
  readonly pipeline: GPUComputePipeline;
  readonly bindings: GPUBindGroup;
  readonly groups: number;
}

interface Compiled {
  readonly pipeline: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
}

export class Commands {
  readonly #device: GPUDevice;
  readonly #alignment: number;
  readonly #maxGroups: number;
  readonly #compiled = new Map<string, Compiled>();

  constructor(device: GPUDevice) {
    this.#device = device;
    this.#alignment = device.limits.minStorageBufferOffsetAlignment;
    this.#maxGroups = device.limits.maxComputeWorkgroupsPerDimension;
  }

  /** The room that `make` needs for the parameters of these dispatches. */
  parameterBytes(dispatches: readonly Dispatch[]): number {
    return dispatches.reduce((bytes, dispatch) => bytes + this.#roomFor(dispatch), 0);
  }

  /** Commands that can be recorded any number of times, so long as `home` keeps their parameters. */
  make(dispatches: readonly Dispatch[], home: Block): Command[] {
    const words = new Int32Array(this.parameterBytes(dispatches) / WORD_BYTES);
    let offset = 0;
    const commands = dispatches.map((dispatch) => {
      const { kernel, groups, parameters, windows } = dispatch;
      const resources: GPUBufferBinding[] = [{ buffer: bufferOf(home), offset, size: parameters.byteLength }];
      words.set(parameters, offset / WORD_BYTES);
      offset += this.#roomFor(dispatch);
      for (const { block, start, end } of windows) {
        resources.push({ buffer: bufferOf(block), offset: start * WORD_BYTES, size: (end - start) * WORD_BYTES });
      }
      const { pipeline, layout } = this.#compile(kernel, windows.length);
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      return { pipeline, groups, bindings: this.#device.createBindGroup({ layout, entries }) };
    });
    this.#device.queue.writeBuffer(bufferOf(home), 0, words);
    return commands;
  }

  record(encoder: GPUCommandEncoder, commands: readonly Command[]): void {
    if (commands.length === 0) return;
    const pass = encoder.beginComputePass();
    for (const { pipeline, bindings, groups } of commands) {
      const rows = Math.ceil(groups / this.#maxGroups);
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindings);
      pass.dispatchWorkgroups(Math.ceil(groups / rows), rows);
    }
    pass.end();
  }

  #roomFor({ parameters }: Dispatch): number {
    return Math.ceil(parameters.byteLength / this.#alignment) * this.#alignment;
  }

  #compile(kernel: Kernel, slots: number): Compiled {
    const label = `${kernel.name}, ${slots} slots`;
    const known = this.#compiled.get(label);
    if (known) return known;
    const device = this.#device;
    const layout = device.createBindGroupLayout({
      entries: Array.from({ length: slots + 1 }, (_, binding) => ({
        binding,
        visibility: COMPUTE_STAGE,
        buffer: { type: binding === 0 ? "read-only-storage" : "storage" },
      })),
    });
    const pipeline = device.createComputePipeline({
      label,
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ label, code: sourceOf(kernel, slots) }) },
    });
    this.#compiled.set(label, { pipeline, layout });
    return { pipeline, layout };
  }
}
