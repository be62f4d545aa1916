/**
 * Each matrix is cut along every edge of every submatrix that a command names. The pieces are its variables:
 * the largest rectangles of a grid that each command touches either in full or not at all.
 */

import { LimitError } from "../base/errors.js";
import { forEachOperand } from "./accesses.js";
import type { Computation, Submatrix } from "./computation.js";

/** Compiled computations have about two for each command. */
const MAX_VARIABLES = 2 ** 22;

/** The ascending offsets at which a matrix is cut, from 0 to its size. */
interface Grid {
  readonly rows: readonly number[];
  readonly cols: readonly number[];
}

/** How many of the ascending `values` are at most `limit`. */
export function countUpTo(values: readonly number[], limit: number): number {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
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
  for (const command of commands) {
    if (command.kind !== "swap") continue;
    const [a, b] = [representative(command.matrix), representative(command.other)];
    if (a !== b) partners.set(a, b);
  }

  const edges = new Map<number, { rows: Set<number>; cols: Set<number> }>();
  const cut = ({ matrix, rowOffset, rows, colOffset, cols }: Submatrix) => {
    const whole = matrices[matrix];
    if (rows === whole.rows && cols === whole.cols) return;
    const key = representative(matrix);
    const found = edges.get(key) ?? { rows: new Set([0, whole.rows]), cols: new Set([0, whole.cols]) };
    edges.set(key, found);
    found.rows.add(rowOffset).add(rowOffset + rows);
    found.cols.add(colOffset).add(colOffset + cols);
  };
  for (const command of commands) forEachOperand(command, cut);

  const ascending = (offsets: Set<number>) => [...offsets].sort((a, b) => a - b);
  const grids = new Array<Grid | undefined>(matrices.length).fill(undefined);
  edges.forEach(({ rows, cols }, matrix) => {
    grids[matrix] = { rows: ascending(rows), cols: ascending(cols) };
  });
  for (const matrix of partners.keys()) grids[matrix] = grids[representative(matrix)];
  return grids;
}

/** The variables of a computation, numbered matrix by matrix and, within one, row by row. */
export class Variables {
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
    for (const grid of this.#grids) {
      count += grid ? (grid.rows.length - 1) * (grid.cols.length - 1) : 1;
      this.#starts.push(count);
    }
    if (count > MAX_VARIABLES) {
      throw new LimitError(`The computation cuts its matrices into ${count} pieces; the limit is ${MAX_VARIABLES}`);
    }
    this.count = count;
  }

  /** The variables that overlap `submatrix`, in ascending order. */
  of({ matrix, rowOffset, rows, colOffset, cols }: Submatrix): number[] {
    if (rows === 0 || cols === 0) return [];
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
    const matrix = countUpTo(this.#starts, variable) - 1;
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
