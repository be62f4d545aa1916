/** The ways in which kernels share out their work. */

import type { Axis } from "../../../ops/axes.js";
import { type Fields, THREADS, type Values } from "../kernel.js";

/** A thread for each of `p.count` elements. The kernel defines `fn element(index: u32)`. */
export const EACH_ELEMENT = /* wgsl */ `
  fn run(group: u32, thread: u32) {
    let index = group * THREADS + thread;
    if index < p.count { element(index); }
  }
`;

export function groupsFor(threads: number): number {
  return Math.ceil(threads / THREADS);
}

/** One axis of a loop nest over up to four operands, as an item. */
export const AXIS = { length: "u32", x: "i32", y: "i32", z: "i32", w: "i32" } as const satisfies Fields;

/** At least one item, the innermost first. */
export function axisItems(axes: readonly Axis[]): Values<typeof AXIS>[] {
  return (axes.length > 0 ? axes.toReversed() : [{ length: 1, strides: [] }]).map(
    ({ length, strides: [x = 0, y = 0, z = 0, w = 0] }) => ({ length, x, y, z, w }),
  );
}

/** Where each operand has element `index` of the nest in items `first` to `end`. One axis costs no division. */
export const LOCATE = /* wgsl */ `
  fn stridesOf(axis: u32) -> vec4i {
    let item = items[axis];
    return vec4i(item.x, item.y, item.z, item.w);
  }

  fn locate(index: u32, first: u32, end: u32) -> vec4i {
    var offsets = vec4i();
    var rest = index;
    for (var axis = first; axis + 1 < end; axis++) {
      let length = items[axis].length;
      offsets += i32(rest % length) * stridesOf(axis);
      rest /= length;
    }
    return offsets + i32(rest) * stridesOf(end - 1);
  }
`;

/** A workgroup is cut into teams of `lanes` threads, `laneStep` apart. Each team reduces one line of elements to one result. */
export const TEAM = { lanes: "u32", laneStep: "u32" } as const satisfies Fields;

/** With fewer elements to a thread, combining the threads' results costs more than they save. */
const LEAST_PER_LANE = 8;
/** So many neighbouring elements make a full memory transaction. */
const NEIGHBOURS = 16;

/** Teams in which neighbouring threads read neighbouring elements, be those along a line or across the lines. */
export function teamFor(lines: number, length: number, isDenseAlongLine: boolean): Values<typeof TEAM> {
  const powerOfTwo = (least: number) => 2 ** Math.ceil(Math.log2(Math.max(least, 1)));
  const most = isDenseAlongLine ? THREADS : THREADS / Math.min(NEIGHBOURS, powerOfTwo(lines));
  const lanes = Math.min(most, powerOfTwo(length / LEAST_PER_LANE));
  return { lanes, laneStep: isDenseAlongLine ? 1 : THREADS / lanes };
}

export const TEAMS = /* wgsl */ `
  fn laneOf(thread: u32) -> u32 { return thread / p.laneStep % p.lanes; }

  fn teamOf(group: u32, thread: u32) -> u32 {
    return group * (THREADS / p.lanes) + thread / (p.laneStep * p.lanes) * p.laneStep + thread % p.laneStep;
  }
`;

/** Defines `name(value, thread)`, which gives each lane the team's values, combined in a tree. */
export function teamTree(name: string, type: string, combine: (a: string, b: string) => string): string {
  const cells = `${name}Cells`;
  return /* wgsl */ `
    var<workgroup> ${cells}: array<${type}, THREADS>;

    fn ${name}(value: ${type}, thread: u32) -> ${type} {
      let lane = laneOf(thread);
      ${cells}[thread] = value;
      for (var half = p.lanes / 2; half > 0; half /= 2) {
        workgroupBarrier();
        if lane < half { ${cells}[thread] = ${combine(`${cells}[thread]`, `${cells}[thread + half * p.laneStep]`)}; }
      }
      workgroupBarrier();
      return ${cells}[thread - lane * p.laneStep];
    }`;
}
