/** Which kernel a product takes, and into how many parts its k is cut. */

import { tilesIn } from "./epilogue.js";
import { FEW_ROWS } from "./few-rows.js";
import type { ProductKernel } from "./product.js";
import { TILED } from "./tiled.js";

const MOST_FEW_ROWS = 8;

/** Enough to fill the largest devices. WebGPU does not tell how large one is. */
const PLENTY_OF_GROUPS = 512;

/** Below this k, over all taps, a second launch costs more than parts save. */
const LEAST_DEPTH_TO_CUT = 512;
const LEAST_DEPTH_OF_PART = 64;

export interface Tiling {
  readonly kernel: ProductKernel;
  readonly parts: number;
}

/** Sums in the order of k, whatever the shape, so long as the product fits its bindings. */
export const IN_ORDER: Tiling = { kernel: TILED, parts: 1 };

/** `depths` has the k of each tap. A part takes its share of every tap. */
export function tilingFor(m: number, n: number, depths: readonly number[]): Tiling {
  const kernel = m <= MOST_FEW_ROWS ? FEW_ROWS : TILED;
  const total = depths.reduce((sum, k) => sum + k, 0);
  if (total < LEAST_DEPTH_TO_CUT) return { kernel, parts: 1 };
  const parts = Math.min(PLENTY_OF_GROUPS / tilesIn(kernel.tile, m, n), total / depths.length / LEAST_DEPTH_OF_PART);
  return { kernel, parts: Math.max(1, Math.floor(parts)) };
}
