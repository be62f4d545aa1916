/** The sizes of a tile, in both of Winograd's shortcuts: paired.ts and sevens.ts. */

export const MAX_COLUMNS = 256;

/** The left factors are read again for each panel, so they must stay in the second-level cache. */
export const FACTORS_BYTES = 192 << 10;

/** Not a power of two, so that rows do not evict each other. */
export const SUMS_STRIDE: isize = MAX_COLUMNS * sizeof<f32>() + 64;
