/**
 * Each matrix is cut along every edge of every submatrix that a command names. The pieces are its variables:
 * the largest rectangles of a grid that each command touches either in full or not at all.
 */

import { ArgumentError, LimitError } from "../../../base/errors.js";
import type { Computation, Submatrix } from "./computation.js";
import { forEachOperand } from "./operands.js";

/** Compiled computations have about two for each command. */
export const MAX_VARIABLES = 2 ** 22;

/** The ascending offsets at which a matrix is cut, from 0 to its size. */
interface Grid {
  readonly rows: number[];
  readonly cols: number[];
}

export function checkIndex(index: number, count: number, name: string): number {
  if (Number.isInteger(index) && index >= 0 && index < count) return index;
  throw new ArgumentError(`There is no ${name} ${index}; the computation has ${count}`);
}

/** How many of the ascending `values` are at most `limit`. The answer must lie from `low` to `high`. */
export function countUpTo(values: ArrayLike<number>, limit: number, low = 0, high = values.length): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

function sortedSet(offsets: number[]): number[] {
  if (offsets.length === 2) return offsets;
  const distinct = offsets.sort((a, b) => a - b).filter((offset, i) => i === 0 || offset > offsets[i - 1]);
  // The copy drops the spare capacity, which adds up: a recurrence has a grid for each frame.
  return distinct.slice();
}

/** The grid of each matrix that is cut at all. Matrices that swap contents get the same one. */
function cutMatrices({ matrices, commands }: Computation): (Grid | undefined)[] {
  const partners = new Map<number, number>();
  const representative = (matrix: number): number => {
    let last = matrix;
    for (let next = partners.get(last); next !== undefined; next = partners.get(last)) last = next;
    if (last !== matrix) partners.set(matrix, last);
    return last;
  };
  commands.forEach((command) => {
    if (command.kind !== "swap") return;
    const [a, b] = [representative(command.matrix), representative(command.other)];
    if (a !== b) partners.set(a, b);
  });

  const grids = new Array<Grid | undefined>(matrices.length).fill(undefined);
  const cut = ({ matrix, rowOffset, rows, colOffset, cols }: Submatrix) => {
    const whole = matrices[matrix];
    if (rows === whole.rows && cols === whole.cols) return;
    const key = partners.size > 0 ? representative(matrix) : matrix;
    grids[key] ??= { rows: [0, whole.rows], cols: [0, whole.cols] };
    if (rows < whole.rows) grids[key].rows.push(rowOffset, rowOffset + rows);
    if (cols < whole.cols) grids[key].cols.push(colOffset, colOffset + cols);
  };
  for (let c = 0; c < commands.length; c++) forEachOperand(commands[c], cut);
  grids.forEach((grid, matrix) => {
    if (grid) grids[matrix] = { rows: sortedSet(grid.rows), cols: sortedSet(grid.cols) };
  });
  for (const matrix of partners.keys()) grids[matrix] = grids[representative(matrix)];
  return grids;
}

/** The variables of a computation, numbered matrix by matrix and, within one, row by row. */
export class Variables {
  /** Variables are numbered from 0 up to this. */
  readonly count: number;
  readonly #computation: Computation;
  readonly #grids: readonly (Grid | undefined)[];
  /** The first variable of each matrix, and then `count`. */
  readonly #starts = [0];

  /** @internal */
  constructor(computation: Computation) {
    this.#computation = computation;
    this.#grids = cutMatrices(computation);
    let count = 0;
    for (let matrix = 0; matrix < this.#grids.length; matrix++) {
      const grid = this.#grids[matrix];
      count += grid ? (grid.rows.length - 1) * (grid.cols.length - 1) : 1;
      this.#starts.push(count);
    }
    if (count > MAX_VARIABLES) {
      throw new LimitError(`The computation cuts its matrices into ${count} variables; the limit is ${MAX_VARIABLES}`);
    }
    this.count = count;
  }

  /** The variables that overlap `submatrix`, in ascending order. */
  of({ matrix, rowOffset, rows, colOffset, cols }: Submatrix): number[] {
    const { matrices } = this.#computation;
    const whole = matrices[checkIndex(matrix, matrices.length, "matrix")];
    const fits = rowOffset + rows <= whole.rows && colOffset + cols <= whole.cols;
    if (!(fits && rowOffset >= 0 && colOffset >= 0 && rows > 0 && cols > 0)) {
      throw new ArgumentError(
        `${rows}×${cols} at (${rowOffset}, ${colOffset}) is not a part of matrix ${matrix}, which is ${whole.rows}×${whole.cols}`,
      );
    }
    const first = this.#starts[matrix];
    const grid = this.#grids[matrix];
    if (!grid) return [first];
    const width = grid.cols.length - 1;
    const left = countUpTo(grid.cols, colOffset) - 1;
    const found = [];
    for (let row = countUpTo(grid.rows, rowOffset) - 1; grid.rows[row] < rowOffset + rows; row++) {
      for (let col = left; grid.cols[col] < colOffset + cols; col++) found.push(first + row * width + col);
    }
    return found;
  }

  /** The rectangle that a variable stands for. */
  submatrix(variable: number): Submatrix {
    const matrix = countUpTo(this.#starts, checkIndex(variable, this.count, "variable")) - 1;
    const whole = this.#computation.matrices[matrix];
    const { rows, cols } = this.#grids[matrix] ?? { rows: [0, whole.rows], cols: [0, whole.cols] };
    const row = Math.floor((variable - this.#starts[matrix]) / (cols.length - 1));
    const col = (variable - this.#starts[matrix]) % (cols.length - 1);
    return {
      matrix,
      rowOffset: rows[row],
      rows: rows[row + 1] - rows[row],
      colOffset: cols[col],
      cols: cols[col + 1] - cols[col],
    };
  }
}
