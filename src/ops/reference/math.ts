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

export function roundToEven(x: number): number {
  return Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x);
}

export function logAddExp(a: number, b: number): number {
  return Math.max(a, b) + Math.log1p(Math.exp(a === b ? 0 : -Math.abs(a - b)));
}

/** The sign of a NaN means nothing, and counts as positive. */
export function copysign(x: number, source: number): number {
  return source < 0 || Object.is(source, -0) ? -Math.abs(x) : Math.abs(x);
}

/** With the sign of b. */
export function remainder(a: number, b: number): number {
  const rest = a % b;
  return copysign(rest * Math.sign(b) < 0 ? rest + b : rest, b);
}

/** Not the floor of a / b, which may have been rounded up to an integer: 1 / 0.1 is 10, but 0.1 goes into 1 nine times. */
export function floorDivide(a: number, b: number): number {
  const rest = a % b;
  return b === 0 ? a / b : copysign(roundToEven((a - rest) / b - Number(rest * Math.sign(b) < 0)), a / b);
}

const BITS = new DataView(new ArrayBuffer(8));

/** The neighbour of x towards `goal`, among the floats of so many bytes. */
export function nextafter(x: number, goal: number, bytes: number): number {
  if (!(x < goal || x > goal)) return x === goal ? goal : Number.NaN;
  const from = x || copysign(0, goal);
  const step = x === 0 || x < goal === x > 0 ? 1 : -1;
  if (bytes === 4) {
    BITS.setFloat32(0, from);
    BITS.setInt32(0, BITS.getInt32(0) + step);
    return BITS.getFloat32(0);
  }
  BITS.setFloat64(0, from);
  BITS.setBigInt64(0, BITS.getBigInt64(0) + BigInt(step));
  return BITS.getFloat64(0);
}
