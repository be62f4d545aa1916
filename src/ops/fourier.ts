/** The tables that the `fft` op takes. */

/** The factors by which a transform is divided, in the order of its stages: fours, a two, and then the odd primes. */
export function radicesOf(length: number): number[] {
  const radices: number[] = [];
  let rest = length;
  const take = (radix: number) => {
    for (; rest % radix === 0 && rest > 1; rest /= radix) radices.push(radix);
  };
  take(4);
  take(2);
  for (let radix = 3; radix * radix <= rest; radix += 2) take(radix);
  take(rest);
  return radices;
}

/** The cosine and sine of −2π·turns(i)/n, for each i below `count`. The turns are integers from 0 to n. */
export function rootsOf(n: number, count = n, turns = (i: number) => i): Float64Array {
  const roots = new Float64Array(2 * count);
  for (let i = 0; i < count; i++) {
    // Whole quarters are taken out as integers, so that the angle is small and the roots on the axes are exact.
    const quarters = 4 * turns(i);
    const whole = Math.round(quarters / n);
    const angle = ((whole * n - quarters) * Math.PI) / (2 * n);
    const sign = whole & 2 ? -1 : 1;
    const cos = sign * Math.cos(angle);
    const sin = sign * Math.sin(angle);
    roots[2 * i] = whole & 1 ? sin : cos;
    roots[2 * i + 1] = whole & 1 ? -cos : sin;
  }
  return roots;
}

/** Where a transform in place leaves each bin: at its number, with the digits in those radices reversed. */
export function orderOf(points: number): Int32Array {
  const order = new Int32Array(points);
  let known = 1;
  for (const radix of radicesOf(points)) {
    for (let k = known; k < known * radix; k++) order[k] = order[k - known] + points / (known * radix);
    known *= radix;
  }
  return order;
}
