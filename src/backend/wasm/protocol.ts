/**
 * The numbers that the host and the kernels agree on. Both compilers read this file, so it holds
 * only what is TypeScript and AssemblyScript at once, and imports nothing.
 */

/** A launch starts with four 32-bit words: its kernel, its bytes, its items, and the fewest items worth a thread. */
export const HEADER_BYTES = 16;

/** Working memory that each thread has to itself. It keeps nothing from one call of a kernel to the next. */
export const WORKSPACE_BYTES = 1 << 20;

/** The most chains that a product adds up plainly. Beyond that it compensates for rounding. */
export const PLAIN_CHAINS = 32;

/** The most groups of seven rows that `sevensGemm` takes. With more, pairs are as fast. */
export const MAX_SEVENS = 6;

/** The addresses of the words through which threads share a launch. Those that are polled have a cache line each. */
export enum Control {
  /** The items that no thread has taken yet, or −1 to stop the workers. */
  Unclaimed = 64,
  Launch = 68,
  Threads = 72,
  Sleepers = 76,
  /** The items that are not done yet. */
  Unfinished = 128,
  /** Set by a worker that has failed. */
  Failed = 132,
}

/** Working memory that all threads see, in which one launch of an op can leave results for the next. */
export const SCRATCH_ADDRESS = 256;
export const SCRATCH_BYTES = 1 << 16;

/** Room for the module of each extension. */
export const FIRST_EXTENSION = SCRATCH_ADDRESS + SCRATCH_BYTES;
export const EXTENSION_BYTES = 1 << 17;
export const MOST_EXTENSIONS = 3;

/** The calling thread's workspace. Those of the workers follow it, and then the heap. */
export const FIRST_WORKSPACE = FIRST_EXTENSION + MOST_EXTENSIONS * EXTENSION_BYTES;

/** What an axis of a strided view is to the tiles that it is cut into. */
export enum AxisRole {
  Outer,
  Rows,
  Columns,
}

/** The most rows, or columns, that one tile of a reduction reduces. */
export const REDUCE_TILE_SIDE = 512;

/** The size of one reduction's running total: a value and a position. */
export const TOTAL_BYTES = 16;
