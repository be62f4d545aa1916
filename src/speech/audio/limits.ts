export const MAX_SAMPLE_RATE = 1_000_000;

export const MAX_CHANNELS = 1024;

/** The longest frame and the longest shift, in samples. */
export const MAX_FRAME_SAMPLES = 1 << 16;

/** The longest frame whose length is not rounded to a power of two. A large prime factor makes its transform quadratic. */
export const MAX_UNROUNDED_FRAME_SAMPLES = 4096;

export const MAX_MEL_BINS = 1024;

/** How many times higher or lower than the original a new sample rate may be. */
export const MAX_RESAMPLING_RATIO = 256;

/** The largest term in the ratio of two rates, in lowest terms. The filter has a column for each output of a cycle. */
export const MAX_RESAMPLING_CYCLE = 1 << 16;
