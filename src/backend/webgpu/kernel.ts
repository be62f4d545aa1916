/**
 * What all kernels have in common: how they get their parameters, and how they reach memory.
 *
 * A shader does not know which buffer holds which operand. It has a few interchangeable slots, and each operand
 * names its slot among the parameters, beside its offset and strides. So operands can share a block, which WebGPU
 * would not let them bind twice, and a pipeline serves every shape and layout.
 */

import { type DType, saturate } from "../../base/dtype.js";
import type { View } from "../../ops/view.js";

/** Threads in every workgroup. */
export const THREADS = 128;

/** A stage has eight storage buffers, and the parameters take one. */
export const MAX_SLOTS = 7;

export type Scalar = "f32" | "i32";

export function scalarOf(dtype: DType): Scalar {
  return dtype === "int32" ? "i32" : "f32";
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
  /** The code finds these as `p.name`. */
  readonly header: Header;
  /** And any number of these as `p.items[i].name`. */
  readonly item?: Item;
  /** WGSL that defines `fn run(group: u32, thread: u32)`. */
  code(): string;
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
  return [header, ...items]
    .flatMap((values) => Object.values(values))
    .filter((value): value is View => typeof value === "object" && !value.shape.includes(0));
}

export function bitsOf(value: number, scalar: Scalar = "f32"): number {
  if (scalar === "i32") return saturate(value);
  return new Int32Array(Float32Array.of(value).buffer)[0];
}

/** Where a view is bound: its slot, and the element of its block at which the slot starts. */
export interface Seat {
  readonly slot: number;
  readonly start: number;
}

/** The slot of a constant. */
const NO_SLOT = -1;
const OPERAND_WORDS = 4;

/** The bytes of the `Parameters` struct. */
export function encodeParameters({ kernel, groups, header, items }: Launch, seats: Map<View, Seat>): Int32Array {
  const words = [groups, 0];
  const encode = (fields: Fields, values: Values<Fields>) => {
    for (const name in fields) {
      const value = values[name];
      if (typeof value === "object") {
        const { slot, start } = seats.get(value) ?? { slot: NO_SLOT, start: value.offset };
        words.push(slot, value.offset - start, value.strides.at(-2) ?? 0, value.strides.at(-1) ?? 0);
      } else if (fields[name] === "Operand") words.push(NO_SLOT, value, 0, 0);
      else words.push(fields[name] === "f32" ? bitsOf(value) : value);
    }
  };
  encode(kernel.header, header);
  if (kernel.item) {
    for (const item of items) encode(kernel.item, item);
    // A binding must have room for one item, even of an empty list.
    if (items.length === 0) words.length += OPERAND_WORDS * Object.keys(kernel.item).length;
  }
  return Int32Array.from(words);
}

/** The whole shader. */
export function sourceOf({ header, item, code }: Kernel, slots: number): string {
  const members = (fields: Fields) => Object.entries(fields).map(([name, type]) => `${name}: ${type}`);
  const eachSlot = (line: (slot: number) => string) => Array.from({ length: slots }, (_, i) => line(i)).join("\n");
  return /* wgsl */ `
    const THREADS = ${THREADS}u;

    struct Operand { slot: i32, offset: i32, rowStride: i32, columnStride: i32 }
    ${item ? `struct Item { ${members(item)} }` : ""}
    struct Parameters { groups: u32, zero: u32, ${members(header)}, ${item ? "items: array<Item>" : ""} }

    @group(0) @binding(0) var<storage, read> p: Parameters;
    ${eachSlot((i) => `@group(0) @binding(${i + 1}) var<storage, read_write> slot${i}: array<u32>;`)}

    fn load(operand: Operand, index: i32) -> u32 {
      let i = operand.offset + index;
      switch operand.slot {
        ${eachSlot((i) => `case ${i}: { return slot${i}[i]; }`)}
        default: { return bitcast<u32>(operand.offset); }
      }
    }

    // Four loads behind one branch, so that they are in flight together.
    fn loadFour(operand: Operand, indexes: vec4i) -> vec4f {
      let i = operand.offset + indexes;
      var bits = vec4u(bitcast<u32>(operand.offset));
      switch operand.slot {
        ${eachSlot((i) => `case ${i}: { bits = vec4u(slot${i}[i.x], slot${i}[i.y], slot${i}[i.z], slot${i}[i.w]); }`)}
        default: {}
      }
      return bitcast<vec4f>(bits);
    }

    fn store(operand: Operand, index: i32, bits: u32) {
      let i = operand.offset + index;
      switch operand.slot {
        ${eachSlot((i) => `case ${i}: { slot${i}[i] = bits; }`)}
        default: {}
      }
    }

    // A compiler may regroup float arithmetic, and so undo a careful order. It cannot see through a zero that it must load.
    fn settled(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) | p.zero); }

    fn at(matrix: Operand, row: u32, column: u32) -> i32 {
      return i32(row) * matrix.rowStride + i32(column) * matrix.columnStride;
    }

    fn getFloat(matrix: Operand, row: u32, column: u32) -> f32 {
      return bitcast<f32>(load(matrix, at(matrix, row, column)));
    }

    fn setFloat(matrix: Operand, row: u32, column: u32, value: f32) {
      store(matrix, at(matrix, row, column), bitcast<u32>(value));
    }

    ${code()}

    // Workgroups are folded into two dimensions, since one has room for only 65,535.
    @compute @workgroup_size(THREADS)
    fn main(
      @builtin(workgroup_id) id: vec3u,
      @builtin(num_workgroups) grid: vec3u,
      @builtin(local_invocation_index) thread: u32,
    ) {
      let group = id.y * grid.x + id.x;
      if group < p.groups { run(group, thread); }
    }`;
}
