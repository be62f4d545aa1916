// Inputs that are the same in every run, and belong to no contestant.

/** Uniform in [0, 1), from a linear congruential generator. */
export function randomSource(seed) {
  let state = Math.imul(seed, 0x9e3779b9);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Uniform in ±`limit`. */
export function randomMatrix(rows, cols, seed, limit = 1) {
  const random = randomSource(seed);
  const data = new Float32Array(rows * cols);
  for (let i = 0; i < data.length; i++) data[i] = limit * (2 * random() - 1);
  return { rows, cols, data };
}

/** From 0 to `limit` − 1. */
export function randomIntegers(length, limit, seed) {
  const random = randomSource(seed);
  return Int32Array.from({ length }, () => Math.floor(random() * limit));
}

/** Uniform in ±`limit`, of any rank. */
export function randomTensor(shape, seed, limit = 1) {
  const size = shape.reduce((product, length) => product * length);
  return { shape, data: randomMatrix(1, size, seed, limit).data };
}
