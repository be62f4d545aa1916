/** How the factorisations divide the workspace, and how they fail. */

import { View } from "../../launch";

/** Products, or else the two queues of rotations, have the first 384 KiB. */
export const QUEUE_BYTES = 192 << 10;
/** Then come 128 KiB for a block of reflectors. */
export const BLOCK_AREA = 2 * QUEUE_BYTES;
const MATRICES = BLOCK_AREA + (128 << 10);

/** Where the working matrices go. An op has a `work` operand only if they do not fit the last 512 KiB. */
@inline
export function workOf(work: View, workspace: usize): usize {
  return work.address ? work.address : workspace + MATRICES;
}

/** Throws, and so ends the program. A whole batch is one item, so this runs on the calling thread. */
@external("host", "refuseMatrix")
export declare function refuseMatrix(fault: i32, index: i32, count: i32): void;
