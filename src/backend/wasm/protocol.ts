/**
 * The numbers that the host and the kernels agree on. Both compilers read this file, so it holds
 * only what is TypeScript and AssemblyScript at once, and imports nothing.
 */

export enum Kernel {
  Gemm32,
  Gemm64,
  Pack32,
  Pack64,
}

/** A command starts with four 32-bit words: its kernel, its size in bytes, its items and its grain. */
export const HEADER_BYTES = 16;

/** Working memory that each thread has to itself. It keeps nothing from one call of a kernel to the next. */
export const WORKSPACE_BYTES = 1 << 20;

/** Where the words lie through which threads share a command. Those that are polled have a cache line each. */
export enum Control {
  /** The items that no thread has taken yet, or −1 to stop the workers. */
  Unclaimed = 64,
  Command = 68,
  Threads = 72,
  Sleepers = 76,
  /** The items that are not done yet. */
  Unfinished = 128,
  /** Set by a worker that has failed. */
  Failed = 132,
}

/** Working memory that all threads see, in which one command of an op can leave results for the next. */
export const SCRATCH_ADDRESS = 256;
export const SCRATCH_BYTES = 1 << 16;

/** The calling thread's workspace. Those of the workers follow it, and then the heap. */
export const FIRST_WORKSPACE = SCRATCH_ADDRESS + SCRATCH_BYTES;
