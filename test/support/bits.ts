/** Says where two arrays first differ, or undefined if they hold the very same values. Much quicker than `toEqual`. */
export function firstDifference(actual: ArrayLike<number>, expected: ArrayLike<number>): string | undefined {
  if (actual.length !== expected.length) return `${actual.length} elements, not ${expected.length}`;
  for (let i = 0; i < actual.length; i++) {
    if (!Object.is(actual[i], expected[i])) return `element ${i} is ${actual[i]}, not ${expected[i]}`;
  }
  return undefined;
}
