/**
 * The orthonormal constraint of Povey et al., "Semi-orthogonal low-rank matrix factorization" (2018). With P = M·Mᵀ,
 * the step M −= 4ν·(P − s²I)·M / s² brings the rows of M nearer to being orthogonal and of length s.
 */

import { transpose } from "../../../base/layout.js";
import type { ProgramBuilder } from "../../../ops/builder.js";
import type { View } from "../../../ops/view.js";
import { finiteFlag } from "./divergence.js";

/** Steps between two corrections. Kaldi corrects as often, but at random. */
export const ORTHONORMAL_PERIOD = 4;

/** Corrects `weights` unless the scalar `accepted` is 0. A negative `constraint` lets s follow the matrix. */
export function constrainOrthonormal(ops: ProgramBuilder, weights: View, constraint: number, accepted: View): void {
  const matrix = weights.shape[0] <= weights.shape[1] ? weights : transpose(weights);
  const [rows] = matrix.shape;
  const scalar = () => ops.scratch([]);
  const product = ops.gemm(ops.scratch([rows, rows]), [matrix], [transpose(matrix)]);
  const diagonal: View = { ...product, shape: [rows], strides: [rows + 1] };
  const trace = ops.reduce("sum", scalar(), [diagonal]);
  // The mean of P's eigenvalues, each weighted by itself.
  const typical = ops.map("div", scalar(), ops.reduce("dot", scalar(), [product, product]), trace);

  // s² / 4ν, where ν is 1/8 near the goal, and less far from it, where the step would overshoot.
  const divisor = scalar();
  if (constraint < 0) {
    const unevenness = ops.map("div", scalar(), ops.map("mul", scalar(), typical, rows), trace);
    ops.map("mul", divisor, typical, 2);
    for (const limit of [1.02, 1.1]) {
      ops.map("mulAdd", divisor, divisor, ops.map("less", scalar(), limit, unevenness), divisor);
    }
  } else {
    // Kaldi keeps ν at 1/8 here, and a matrix this much too large then grows without bound.
    const isFar = ops.map("less", scalar(), 3 * constraint ** 2, typical);
    ops.map("mul", divisor, ops.map("where", divisor, isFar, typical, constraint ** 2), 2);
  }
  ops.map("sub", diagonal, diagonal, constraint < 0 ? typical : constraint ** 2);
  const change = ops.gemm(ops.scratch(matrix.shape), [ops.map("div", product, product, divisor)], [matrix]);

  // A matrix of zeros has no direction to correct, and gives NaN.
  const isUsable = finiteFlag(ops, ops.reduce("dot", scalar(), [change, change]));
  ops.map("where", change, ops.map("mul", isUsable, isUsable, accepted), change, 0);
  ops.map("sub", matrix, matrix, change);
}
