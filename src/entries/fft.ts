/** Fourier transforms of any length, as in the Array API standard and NumPy. A complex tensor is `{ re, im }`. */

export type { Complex } from "../fft/complex.js";
export * from "../fft/frequencies.js";
export * from "../fft/transforms.js";
