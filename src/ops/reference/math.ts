/** The functions that JavaScript's `Math` lacks, in double precision. */

export function sigmoid(x: number): number {
  const small = Math.exp(-Math.abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

/** As IEEE 754 has it, where JavaScript differs: 1 to any power is 1, and so is −1 to an infinite one. */
export function pow(x: number, y: number): number {
  return x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y;
}

/** By Taylor's series near 0, and further out by Laplace's continued fraction for 1 − erf. Both are summed from the far end. */
export function erf(x: number): number {
  const [size, square] = [Math.abs(x), x * x];
  let rest = 0;
  if (size < 1) {
    for (let n = 20; n > 0; n--) rest = (-square / n) * (1 / (2 * n + 1) + rest);
    return (2 / Math.sqrt(Math.PI)) * (x + x * rest);
  }
  for (let n = Math.ceil(10 + 250 / square); n > 0; n--) rest = n / 2 / (size + rest);
  return Math.sign(x) * (1 - Math.exp(-square) / (Math.sqrt(Math.PI) * (size + rest)));
}
