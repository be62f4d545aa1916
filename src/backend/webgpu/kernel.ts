/**
 * A kernel is a shader with its parameters' types. A launch is one run of it, with their values.
 *
 * A shader does not know which buffer holds which operand. It has a few interchangeable storage bindings, called
 * slots, and the parameters give each operand's slot, offset and strides. So operands can share a block, which WebGPU
 * would not let them bind twice, and one pipeline serves every shape and layout.
 */

import { type DType, isInteger, saturate } from "../../base/dtype.js";
import type { View } from "../../ops/view.js";
import { float32Bits } from "../float-bits.js";

/** Threads in every workgroup. */
export const THREADS = 128;

/** WebGPU promises a shader eight storage buffers, and the list of items takes one. */
export const MAX_SLOTS = 7;

export type Scalar = "f32" | "i32";

export function scalarOf(dtype: DType): Scalar {
  return isInteger(dtype) ? "i32" : "f32";
}

/** A view, or the bits of a constant that reads the same everywhere and ignores writes. */
export type Operand = View | number;

interface FieldTypes {
  u32: number;
  i32: number;
  f32: number;
  Operand: Operand;
}

/** The members of a WGSL struct, in order. */
export type Fields = Readonly<Record<string, keyof FieldTypes>>;

export type Values<F extends Fields> = { readonly [Name in keyof F]: FieldTypes[F[Name]] };

export interface Kernel<Header extends Fields = Fields, Item extends Fields = Fields> {
  /** Kernels of one name share a pipeline for each number of slots. */
  readonly name: string;
  /** The fixed parameters, which the code reads as `p.name`. */
  readonly header: Header;
  /** The fields of a list of any length, such as a product's taps, which the code reads as `items[i].name`. */
  readonly item?: Item;
  /** Whether an operand may be uint8. The dispatcher sets it, and the code must reach memory only by the shader's functions. */
  readonly takesBytes?: boolean;
  /** WGSL that defines `fn run(group: u32, thread: u32)`. */
  code(slots: number): string;
}

/** One run of a kernel. */
export interface Launch {
  readonly kernel: Kernel;
  readonly groups: number;
  readonly header: Values<Fields>;
  readonly items: readonly Values<Fields>[];
}

export function launch<Header extends Fields, Item extends Fields>(
  kernel: Kernel<Header, Item>,
  groups: number,
  header: Values<Header>,
  items: readonly Values<Item>[] = [],
): Launch {
  return { kernel, groups, header, items };
}

/** The views of a launch that have elements, and so need a slot. */
export function viewsOf({ header, items }: Launch): View[] {
  const views: View[] = [];
  for (const values of [header, ...items]) {
    for (const value of Object.values(values)) {
      if (typeof value === "object" && !value.shape.includes(0)) views.push(value);
    }
  }
  return views;
}

export function bitsOf(value: number, scalar: Scalar = "f32"): number {
  return scalar === "i32" ? saturate(value) : float32Bits(value);
}
