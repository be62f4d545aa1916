/** Turns dispatches into WebGPU's own objects, and records them. */

import type { Block } from "../../ops/view.js";
import { bufferOf } from "./buffers.js";
import type { Dispatch } from "./dispatcher.js";
import type { Kernel } from "./kernel.js";
import { sourceOf } from "./shader.js";

/** The value of `GPUShaderStage.COMPUTE`. */
const COMPUTE_STAGE = 0x4;

export const WORD_BYTES = 4;

export interface BoundDispatch {
  readonly pipeline: GPUComputePipeline;
  readonly bindings: GPUBindGroup;
  readonly groups: number;
}

interface Compiled {
  readonly pipeline: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
}

export class Pipelines {
  readonly #device: GPUDevice;
  readonly #alignment: number;
  readonly #maxGroups: number;
  readonly #compiled = new Map<string, Compiled>();

  constructor(device: GPUDevice) {
    this.#device = device;
    const { minStorageBufferOffsetAlignment, minUniformBufferOffsetAlignment } = device.limits;
    this.#alignment = Math.max(minStorageBufferOffsetAlignment, minUniformBufferOffsetAlignment);
    this.#maxGroups = device.limits.maxComputeWorkgroupsPerDimension;
  }

  /** The room that `make` needs for the parameters of these dispatches. */
  parameterBytes(dispatches: readonly Dispatch[]): number {
    return dispatches.reduce(
      (bytes, { parameters: { header, items } }) => bytes + this.#roomFor(header) + this.#roomFor(items),
      0,
    );
  }

  /** Dispatches that can be recorded any number of times, so long as `storage` keeps their parameters. */
  make(dispatches: readonly Dispatch[], storage: Block): BoundDispatch[] {
    const words = new Int32Array(this.parameterBytes(dispatches) / WORD_BYTES);
    let offset = 0;
    const place = (values: readonly number[]): GPUBufferBinding => {
      const binding = { buffer: bufferOf(storage), offset, size: values.length * WORD_BYTES };
      words.set(values, offset / WORD_BYTES);
      offset += this.#roomFor(values);
      return binding;
    };
    const bound = dispatches.map(({ kernel, groups, parameters, windows }) => {
      const resources = [place(parameters.header), place(parameters.items)];
      for (const { block, start, end } of windows) {
        resources.push({ buffer: bufferOf(block), offset: start * WORD_BYTES, size: (end - start) * WORD_BYTES });
      }
      const { pipeline, layout } = this.#compile(kernel, windows.length);
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      return { pipeline, groups, bindings: this.#device.createBindGroup({ layout, entries }) };
    });
    this.#device.queue.writeBuffer(bufferOf(storage), 0, words);
    return bound;
  }

  record(encoder: GPUCommandEncoder, bound: readonly BoundDispatch[]): void {
    if (bound.length === 0) return;
    const pass = encoder.beginComputePass();
    for (const { pipeline, bindings, groups } of bound) {
      const rows = Math.ceil(groups / this.#maxGroups);
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindings);
      pass.dispatchWorkgroups(Math.ceil(groups / rows), rows);
    }
    pass.end();
  }

  #roomFor(words: readonly number[]): number {
    return Math.ceil((words.length * WORD_BYTES) / this.#alignment) * this.#alignment;
  }

  #compile(kernel: Kernel, slots: number): Compiled {
    const label = `${kernel.name}, ${slots} slots`;
    const known = this.#compiled.get(label);
    if (known) return known;
    const device = this.#device;
    const types: GPUBufferBindingType[] = ["uniform", "read-only-storage", ...new Array(slots).fill("storage")];
    const layout = device.createBindGroupLayout({
      entries: types.map((type, binding) => ({ binding, visibility: COMPUTE_STAGE, buffer: { type } })),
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
