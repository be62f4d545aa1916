import { timelineOf } from "../../backend/plan.js";
import { ScratchBlock } from "../../ops/builder.js";
import { planArena } from "../../ops/plan/arena.js";
import { checkComputation } from "../compiler/computation/check.js";
import type { Computation } from "../compiler/computation/computation.js";
import { lowerComputation, MatrixBlock } from "./machine/lower.js";

/**
 * Where in the arena a matrix lies, and when. `firstStep` and `lastStep` are positions in the list of inputs, outputs
 * and fused primitive ops that the computation becomes.
 */
export interface MatrixPlacement {
  readonly matrix: number;
  readonly byteOffset: number;
  readonly bytes: number;
  readonly firstStep: number;
  readonly lastStep: number;
}

/** What `measureMemory` finds. */
export interface ComputationMemory {
  /** The arena that the computation's matrices need, without weights or gradients. */
  readonly arenaBytes: number;
  /** How much larger the components' working memory makes it. */
  readonly scratchBytes: number;
  /** One for each allocation of a matrix that is used, in order of first use. */
  readonly placements: readonly MatrixPlacement[];
}

/** What running a computation would take. Nothing is allocated. Throws `ComputationError` if it is faulty. */
export function measureMemory(computation: Computation): ComputationMemory {
  checkComputation(computation);
  const { lifetimes } = timelineOf(lowerComputation(computation));
  const arena = planArena(lifetimes.filter(({ block }) => block instanceof MatrixBlock));
  const withScratch = planArena(lifetimes.filter(({ block }) => block instanceof ScratchBlock));
  const placements = lifetimes.flatMap(({ block, first, last }) => {
    if (!(block instanceof MatrixBlock)) return [];
    const { matrix, bytes } = block;
    return { matrix, byteOffset: arena.offsets.get(block) ?? 0, bytes, firstStep: first, lastStep: last };
  });
  return { arenaBytes: arena.bytes, scratchBytes: Math.max(0, withScratch.bytes - arena.bytes), placements };
}
