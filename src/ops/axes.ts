import type { Layout, Shape } from "../base/layout.js";

/** One level of a loop nest that steps through several operands at once. */
export interface Axis {
  readonly length: number;
  /** One for each operand. */
  readonly strides: readonly number[];
}

/** A number has no strides, since it is the same everywhere. */
export function stridesOf(operand: Layout | number): readonly number[] {
  return typeof operand === "number" ? [] : operand.strides;
}

/** The axes of `shape` from `start` to `end`, for operands with the given strides. */
export function axesOf(shape: Shape, operands: readonly (readonly number[])[], start = 0, end = shape.length): Axis[] {
  const axes: Axis[] = [];
  for (let axis = start; axis < end; axis++) {
    axes.push({ length: shape[axis], strides: operands.map((strides) => strides[axis] ?? 0) });
  }
  return axes;
}

/** The axes sorted by one operand's strides, the longest first. Those along which it is broadcast come before all. */
export function inMemoryOrder(axes: readonly Axis[], operand: number): Axis[] {
  const distance = (axis: Axis) => Math.abs(axis.strides[operand]) || Number.MAX_SAFE_INTEGER;
  return axes.toSorted((a, b) => distance(b) - distance(a));
}

/** The fewest axes that visit the same elements in the same order. */
export function coalesce(axes: readonly Axis[]): Axis[] {
  const merged: Axis[] = [];
  for (const axis of axes) {
    if (axis.length === 1) continue;
    const outer = merged.at(-1);
    if (outer?.strides.every((stride, operand) => stride === axis.length * axis.strides[operand])) {
      merged[merged.length - 1] = { length: outer.length * axis.length, strides: axis.strides };
    } else merged.push(axis);
  }
  return merged;
}
