/** The functions that JavaScript's `Math` lacks, in double precision. */

export function sigmoid(x: number): number {
  const small = Math.exp(-Math.abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

/** As IEEE 754 has it, where JavaScript differs: 1 to any power is 1, and so is −1 to an infinite one. */
export function pow(x: number, y: number): number {
  return x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y;
}
