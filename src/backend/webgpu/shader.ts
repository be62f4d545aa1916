/** The WGSL around every kernel's own: its bindings, its ways to reach memory, and its entry point. */

import { type Fields, type Kernel, THREADS } from "./kernel.js";
import { BYTES_FLAG, itemFieldsOf, NO_SLOT, OPERAND_WORDS } from "./parameters.js";

const LANES = [..."xyzw"];

function repeat(count: number, line: (i: number) => string): string {
  return Array.from({ length: count }, (_, i) => line(i)).join("\n");
}

/** A statement that runs `body` on the array of an operand's slot. The operand must not be a constant. */
export function inSlotOf(operand: string, slots: number, body: (slot: string) => string): string {
  const cases = repeat(slots, (i) => `${i === 0 ? "default" : `case ${i}`}: { ${body(`slot${i}`)} }`);
  return `switch ${operand}.slot { ${cases} }`;
}

/** The elements of a slot's array at a vector of indexes. */
export function fourIn(slot: string, indexes: string): string {
  return `vec4u(${LANES.map((lane) => `${slot}[${indexes}.${lane}]`)})`;
}

/**
 * A uniform buffer demands that an operand be aligned. That is stated at each use, since naga does not take it from a
 * struct's members. The gaps are declared too, since on OpenGL naga ignores the alignment in a storage buffer.
 */
function members(fields: Fields): string[] {
  const declared: string[] = [];
  let words = 0;
  const fillGap = () => {
    for (; words % OPERAND_WORDS !== 0; words++) declared.push(`gap${words}: u32`);
  };
  for (const [name, type] of Object.entries(fields)) {
    if (type === "Operand") fillGap();
    declared.push(`${type === "Operand" ? "@align(16) " : ""}${name}: ${type}`);
    words += type === "Operand" ? OPERAND_WORDS : 1;
  }
  if (Object.values(fields).includes("Operand")) fillGap();
  return declared;
}

function wordAccess(slots: number): string {
  const inSlot = (body: (slot: string) => string) => inSlotOf("operand", slots, body);
  return /* wgsl */ `
    fn load(operand: Operand, index: i32) -> u32 {
      let i = operand.offset + index;
      var bits = bitcast<u32>(operand.offset);
      if isBound(operand) { ${inSlot((slot) => `bits = ${slot}[i];`)} }
      return bits;
    }

    fn store(operand: Operand, index: i32, bits: u32) {
      let i = operand.offset + index;
      if isBound(operand) { ${inSlot((slot) => `${slot}[i] = bits;`)} }
    }

    // Four loads behind one branch, so that they are in flight together.
    fn loadFourBits(operand: Operand, indexes: vec4i) -> vec4u {
      let i = operand.offset + indexes;
      var bits = vec4u(bitcast<u32>(operand.offset));
      if isBound(operand) { ${inSlot((slot) => `bits = ${fourIn(slot, "i")};`)} }
      return bits;
    }

    fn storeFourBits(operand: Operand, indexes: vec4i, bits: vec4u) {
      let i = operand.offset + indexes;
      if isBound(operand) { ${inSlot((slot) => LANES.map((lane) => `${slot}[i.${lane}] = bits.${lane};`).join(" "))} }
    }`;
}

/** As `wordAccess`, but a uint8 operand gives and takes int32, which saturates. Threads that write one word need atomics. */
function byteAccess(slots: number): string {
  const inSlot = (body: (word: string) => string) => inSlotOf("place", slots, (slot) => body(`&${slot}[place.word]`));
  return /* wgsl */ `
    struct Place { slot: i32, word: i32, shift: u32, mask: u32 }

    fn placeOf(operand: Operand, index: i32) -> Place {
      let i = operand.offset + index;
      if operand.slot < ${BYTES_FLAG} { return Place(operand.slot, i, 0, 0xffffffff); }
      return Place(operand.slot - ${BYTES_FLAG}, i >> 2, 8 * u32(i & 3), 255);
    }

    fn load(operand: Operand, index: i32) -> u32 {
      let place = placeOf(operand, index);
      var bits = bitcast<u32>(operand.offset);
      if isBound(operand) { ${inSlot((word) => `bits = (atomicLoad(${word}) >> place.shift) & place.mask;`)} }
      return bits;
    }

    // Sets the bits that must be set and clears the others, so that storing one value twice is no race.
    fn store(operand: Operand, index: i32, bits: u32) {
      let place = placeOf(operand, index);
      let value = select(bits, u32(clamp(bitcast<i32>(bits), 0, 255)), place.mask == 255) << place.shift;
      let kept = value | ~(place.mask << place.shift);
      if isBound(operand) { ${inSlot((word) => `atomicAnd(${word}, kept); atomicOr(${word}, value);`)} }
    }

    fn loadFourBits(operand: Operand, indexes: vec4i) -> vec4u {
      return vec4u(${LANES.map((lane) => `load(operand, indexes.${lane})`)});
    }

    fn storeFourBits(operand: Operand, indexes: vec4i, bits: vec4u) {
      for (var lane = 0; lane < 4; lane++) { store(operand, indexes[lane], bits[lane]); }
    }`;
}

/** The whole shader. */
export function sourceOf(kernel: Kernel, slots: number): string {
  const word = kernel.takesBytes ? "atomic<u32>" : "u32";
  return /* wgsl */ `
    const THREADS = ${THREADS}u;

    struct Operand { slot: i32, offset: i32, rowStride: i32, columnStride: i32 }
    struct Header { ${members({ groups: "u32", zero: "u32", ...kernel.header })} }
    struct Item { ${members(itemFieldsOf(kernel))} }

    @group(0) @binding(0) var<uniform> p: Header;
    @group(0) @binding(1) var<storage, read> items: array<Item>;
    ${repeat(slots, (i) => `@group(0) @binding(${i + 2}) var<storage, read_write> slot${i}: array<${word}>;`)}

    fn isBound(operand: Operand) -> bool { return operand.slot != ${NO_SLOT}; }

    ${kernel.takesBytes ? byteAccess(slots) : wordAccess(slots)}

    fn loadFour(operand: Operand, indexes: vec4i) -> vec4f { return bitcast<vec4f>(loadFourBits(operand, indexes)); }
    fn storeFour(operand: Operand, indexes: vec4i, values: vec4f) { storeFourBits(operand, indexes, bitcast<vec4u>(values)); }

    // Four positions a step apart. Those past the end repeat the first, so a thread may store them without a race.
    // If the first is past the end too, all are the last position, which is only for loading.
    fn four(first: u32, step: u32, count: u32) -> vec4i {
      let all = first + step * vec4u(0, 1, 2, 3);
      return vec4i(select(vec4u(min(first, count - 1)), all, all < vec4u(count)));
    }

    fn inRow(matrix: Operand, row: u32, columns: vec4i) -> vec4i {
      return i32(row) * matrix.rowStride + columns * matrix.columnStride;
    }

    // Returns x, but keeps the compiler from fusing or regrouping arithmetic across it: it cannot know that p.zero is 0.
    fn fenced(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) | p.zero); }
    fn fencedFour(x: vec4f) -> vec4f { return bitcast<vec4f>(bitcast<vec4u>(x) | vec4(p.zero)); }

    fn at(matrix: Operand, row: u32, column: u32) -> i32 {
      return i32(row) * matrix.rowStride + i32(column) * matrix.columnStride;
    }

    fn getFloat(matrix: Operand, row: u32, column: u32) -> f32 {
      return bitcast<f32>(load(matrix, at(matrix, row, column)));
    }

    fn setFloat(matrix: Operand, row: u32, column: u32, value: f32) {
      store(matrix, at(matrix, row, column), bitcast<u32>(value));
    }

    ${kernel.code(slots)}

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
