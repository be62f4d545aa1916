/** Cuts `length` into the fewest parts of at most `most`, about equal, and multiples of `unit`, a power of two. */
@inline
export function evenStep(length: i32, most: i32, unit: i32): i32 {
  const step = length <= most ? length : (length - 1) / ((length - 1) / most + 1) + 1;
  return (step + unit - 1) & -unit;
}
