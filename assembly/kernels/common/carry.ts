/**
 * Compensated summation of dense rows. Adding each term to one float loses more, the larger the sum has grown. So a long
 * sum is kept in two parts: terms are added to `low`, which is now and then carried into `high`.
 */

/** Moves `low` into `high`, and leaves in `low` what that addition rounded off. */
export function carry<T>(high: usize, low: usize, bytes: isize): void {
  for (const end = high + bytes; high < end; high += 16, low += 16) {
    const before = v128.load(high), terms = v128.load(low), sum = v128.add<T>(before, terms);
    const rest = v128.sub<T>(terms, v128.sub<T>(sum, before));
    // An infinite sum has no remainder.
    const isFinite = v128.eq<T>(v128.sub<T>(sum, sum), i32x4.splat(0));
    v128.store(high, sum);
    v128.store(low, v128.and(rest, isFinite));
  }
}

/** to = x + y, in whole pairs of vectors. */
export function addRow<T>(to: usize, x: usize, y: usize, bytes: isize): void {
  for (const end = to + bytes; to < end; to += 32, x += 32, y += 32) {
    v128.store(to, v128.add<T>(v128.load(x), v128.load(y)));
    v128.store(to, v128.add<T>(v128.load(x, 16), v128.load(y, 16)), 16);
  }
}
