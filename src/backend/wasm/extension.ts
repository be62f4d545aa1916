/**
 * The kernels of an extension (src/ops/extensions.ts) are a module of their own. A worker that is serving takes no messages,
 * so the module's bytes are put in linear memory, from where each thread compiles them when it first needs them.
 */

import { extract } from "../../base/embedded.js";
import type { ExtensionOps } from "../../ops/extensions.js";
import { OPS, type OpKind } from "../../ops/op.js";
import type { Build } from "./module.js";

/** As scripts/build-wasm.mjs embeds them, for plain memory. */
export interface ExtensionKernels {
  /** Where the module's length goes, with its bytes after that. */
  readonly address: number;
  /** `memoryFlags` is the byte that says which kind of memory the module imports. */
  readonly builds: Readonly<Record<Build["instructions"], { readonly embedded: string; readonly memoryFlags: number }>>;
}

const SHARED_FLAG = 2;

const KERNELS = new Map<OpKind, ExtensionKernels>();

/** Makes these routines known to every backend. Calling it again changes nothing. */
export function extend(routines: Partial<ExtensionOps>, kernels: ExtensionKernels): void {
  for (const kind in routines) {
    if (KERNELS.has(kind as OpKind)) return;
    KERNELS.set(kind as OpKind, kernels);
  }
  Object.assign(OPS, routines);
}

/** Puts the kernel of `kind` in memory, if it is an extension's and is not there yet. */
export function installKernel(kind: OpKind, memory: ArrayBuffer, { instructions, shared }: Build): void {
  const kernels = KERNELS.get(kind);
  if (!kernels) return;
  const length = new Uint32Array(memory, kernels.address, 1);
  if (length[0] > 0) return;
  const { embedded, memoryFlags } = kernels.builds[instructions];
  const bytes = extract(embedded);
  if (shared) bytes[memoryFlags] |= SHARED_FLAG;
  new Uint8Array(memory).set(bytes, kernels.address + length.byteLength);
  length[0] = bytes.length;
}
