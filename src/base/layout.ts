/**
 * Strided views as pure integer arithmetic. Nothing here checks its arguments: callers do, with
 * messages of their own. Each function keeps the other fields of the object that it is given.
 */

/** The length of each axis, from the outermost. A single number has the shape `[]`. */
export type Shape = readonly number[];

/** Element (i, j, …) lies at offset + i·strides[0] + j·strides[1] + …, in elements. Strides may be 0 or negative. */
export interface Layout {
  readonly offset: number;
  readonly shape: Shape;
  readonly strides: readonly number[];
}

export function sizeOf(shape: Shape): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis];
  return size;
}

export function sameNumbers(a: ArrayLike<number>, b: ArrayLike<number>): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

export function formatShape(shape: Shape): string {
  return `[${shape.join(", ")}]`;
}

export function rowMajorStrides(shape: Shape): number[] {
  const strides = shape.map(() => 1);
  for (let axis = shape.length - 1; axis > 0; axis--) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

export function isContiguous({ shape, strides }: Layout): boolean {
  let expected = 1;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    if (shape[axis] !== 1 && strides[axis] !== expected) return shape.includes(0);
    expected *= shape[axis];
  }
  return true;
}

/** Whether both name the same elements in the same order. */
export function sameLayout(a: Layout, b: Layout): boolean {
  return (
    a.offset === b.offset &&
    sameNumbers(a.shape, b.shape) &&
    a.shape.every((length, axis) => length === 1 || a.strides[axis] === b.strides[axis])
  );
}

/** The range of offsets that holds every element, with `end` excluded. */
export function spanOf({ offset, shape, strides }: Layout): { start: number; end: number } {
  let start = offset;
  let end = offset + 1;
  for (let axis = 0; axis < shape.length; axis++) {
    if (shape[axis] === 0) return { start: offset, end: offset };
    const reach = (shape[axis] - 1) * strides[axis];
    if (reach < 0) start += reach;
    else end += reach;
  }
  return { start, end };
}

/** `length` positions along `axis`, from `start`, `step` apart. */
export function narrow<L extends Layout>(layout: L, axis: number, start: number, length: number, step = 1): L {
  return {
    ...layout,
    offset: layout.offset + start * layout.strides[axis],
    shape: layout.shape.with(axis, length),
    strides: layout.strides.with(axis, layout.strides[axis] * step),
  };
}

/** Fixes `axis` at `index` and drops it. */
export function select<L extends Layout>(layout: L, axis: number, index: number): L {
  return {
    ...layout,
    offset: layout.offset + index * layout.strides[axis],
    shape: layout.shape.toSpliced(axis, 1),
    strides: layout.strides.toSpliced(axis, 1),
  };
}

export function permute<L extends Layout>(layout: L, axes: readonly number[]): L {
  return {
    ...layout,
    shape: axes.map((axis) => layout.shape[axis]),
    strides: axes.map((axis) => layout.strides[axis]),
  };
}

/** Swaps the last two axes: those of a matrix, or of each in a batch. */
export function transpose<L extends Layout>(layout: L): L {
  return moveAxisLast(layout, layout.shape.length - 2);
}

/** Makes `axis` the last, and keeps the order of the others. */
export function moveAxisLast<L extends Layout>(layout: L, axis: number): L {
  return permute(layout, [...[...layout.shape.keys()].toSpliced(axis, 1), axis]);
}

/** Inserts an axis of length 1 before `axis`. */
export function unsqueeze<L extends Layout>(layout: L, axis: number): L {
  return { ...layout, shape: layout.shape.toSpliced(axis, 0, 1), strides: layout.strides.toSpliced(axis, 0, 0) };
}

/** Appends axes of length 1 up to `rank`, so that the layout broadcasts along leading axes. */
export function withRank<L extends Layout>(layout: L, rank: number): L {
  return layout.shape.length < rank ? withRank(unsqueeze(layout, layout.shape.length), rank) : layout;
}

/** Replaces `axis` by row-major axes of the given lengths, whose product is its length. */
export function splitAxis<L extends Layout>(layout: L, axis: number, lengths: Shape): L {
  const strides = rowMajorStrides(lengths).map((stride) => stride * layout.strides[axis]);
  return {
    ...layout,
    shape: layout.shape.toSpliced(axis, 1, ...lengths),
    strides: layout.strides.toSpliced(axis, 1, ...strides),
  };
}

/** NumPy's broadcasting: axes are matched from the last, and missing or length-1 axes repeat with stride 0. */
export function broadcastTo<L extends Layout>(layout: L, shape: Shape): L {
  if (sameNumbers(layout.shape, shape)) return layout;
  const added = shape.length - layout.shape.length;
  const strides = shape.map((_, axis) =>
    axis < added || layout.shape[axis - added] === 1 ? 0 : layout.strides[axis - added],
  );
  return { ...layout, shape, strides };
}

/** The same elements in the same order under a shape of equal size, or undefined if no strides can express that. */
export function reshape<L extends Layout>(layout: L, shape: Shape): L | undefined {
  if (isContiguous(layout)) return { ...layout, shape, strides: rowMajorStrides(shape) };
  const strides = shape.map(() => 0);
  let from = layout.shape.length - 1;
  // What is left of the evenly spaced run of old axes that the new ones are being cut from.
  let runLength = 1;
  let runStride = 0;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    for (; runLength % shape[axis] !== 0; from--) {
      if (runLength === 1) runStride = layout.strides[from];
      else if (layout.shape[from] !== 1 && layout.strides[from] !== runStride * runLength) return undefined;
      runLength *= layout.shape[from];
    }
    strides[axis] = runStride;
    runStride *= shape[axis];
    runLength /= shape[axis];
  }
  return { ...layout, shape, strides };
}

/** Joins all axes before the last `kept` into one, or gives undefined as `reshape` does. By default that makes a matrix. */
export function joinLeadingAxes<L extends Layout>(layout: L, kept = 1): L | undefined {
  return reshape(layout, [sizeOf(layout.shape.slice(0, -kept)), ...layout.shape.slice(-kept)]);
}
