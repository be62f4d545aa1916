export const MAX_SAMPLE_RATE = 1_000_000;

export const MAX_CHANNELS = 1024;

/** The longest frame and the longest shift, in samples. */
export const MAX_FRAME_SAMPLES = 1 << 16;

/** The longest frame whose length is not rounded to a power of two. Its transform is a matrix of that size squared. */
export const MAX_UNROUNDED_FRAME_SAMPLES = 4096;

export const MAX_MEL_BINS = 1024;

/** How many times higher or lower than the original a new sample rate may be. */
export const MAX_RESAMPLING_RATIO = 256;

/** After how many samples two rates must be back in step. Any two rates up to this many Hz are. */
export const MAX_RESAMPLING_CYCLE = 1 << 16;
