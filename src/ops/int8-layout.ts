/**
 * The packed format "int8". Each column of weights is a scale times integers from −127 to 127. A panel has eight columns,
 * and is a run of blocks, each for up to `BLOCK_DEPTH` of k. A block holds, for each column in turn:
 *
 *     its scale                          8 float32
 *     the sum of its integers here       8 float32
 *     four of its integers               8 × 4 bytes, and so on down the block, padded with zeros to a multiple of 8 of k
 *
 * Of every eight integers down a column, numbers 0, 1, 4 and 5 are a group, and so are 2, 3, 6 and 7. A kernel may sum
 * a group's products in 16 bits. A group's peak is the sum of its positive integers or of its negative ones, whichever
 * is larger in size.
 *
 * The kernels' compiler reads this file too, so it holds only numbers.
 */

/** A block's sum of products is at most 512·127², which is below 2²⁴: it cannot overflow, and is exact as a float32. */
export const BLOCK_DEPTH = 512;
export const BLOCK_HEADER_BYTES = 64;
export const INT8_PANEL_WIDTH = 8;

/** The largest weight, and the largest activation. Beyond it, processors disagree on the relaxed dot product. */
export const TOP_LEVEL = 127;

/** The highest peak that a group may have. Times the top level it is 258·127, which is below 2¹⁵. */
export const TOP_PEAK = 258;

/** The same before rounding, which can add a half to each of the four weights. */
export const TOP_UNROUNDED_PEAK = TOP_PEAK - 2;

/** A narrower range of activations is widened to this, so that the inverse of its step is finite. */
export const SMALLEST_RANGE = 1e-35;
