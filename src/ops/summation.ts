/**
 * How long sums stay accurate. Adding terms one after another to a float32 loses up to 2e-8 of the sum for each. So
 * products and row sums add a short run of terms at a time, called a *chain*. They then add up the chains, with
 * compensation if there are many.
 *
 * The kernels' compiler reads this file too, so it holds only numbers.
 */

/** The most terms that are added one after another. Their rounding errors stay below 6e-6 of the sum. */
export const CHAIN = 256;
