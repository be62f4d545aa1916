/**
 * Folds elementwise ops into the gemm before them. A TDNN-F layer arrives as a product and then ReLU, batch-norm and the
 * bypass, each working in place on the product. It leaves as one op, which applies them all to each strip of sums while
 * that is still in the first-level cache.
 */

import { sameNumbers, select } from "../../base/layout.js";
import type { GemmOp } from "../defs/gemm.js";
import type { MapOp } from "../defs/map.js";
import { isApplication, type Leaf } from "../expression.js";
import type { Op, Program } from "../op.js";
import { sameView, type View } from "../view.js";

/** One function of views and numbers. */
type SimpleMap = Omit<MapOp, "inputs"> & { readonly inputs: readonly Leaf[] };

export function isSimpleMap(op: Op): op is SimpleMap {
  return op.kind === "map" && !op.inputs.some(isApplication);
}

export function fuseEpilogues(program: Program): Program {
  const fused: Op[] = [];
  for (const op of joinRowBlocks(program)) {
    const previous = fused.at(-1);
    const merged = previous?.kind === "gemm" && isSimpleMap(op) ? absorb(previous, op) : undefined;
    if (merged) fused[fused.length - 1] = merged;
    else fused.push(op);
  }
  return fused;
}

/**
 * Joins two maps on consecutive blocks of rows. A stream adds its bypass in two, the rows kept from the last chunk and
 * the new ones, and only a map over the whole product can be folded.
 */
function joinRowBlocks(program: Program): Program {
  const joined: Op[] = [];
  for (const op of program) {
    const previous = joined.at(-1);
    const whole = previous && isSimpleMap(previous) && isSimpleMap(op) ? joinMaps(previous, op) : undefined;
    if (whole) joined[joined.length - 1] = whole;
    else joined.push(op);
  }
  return joined;
}

function joinMaps(upper: SimpleMap, lower: SimpleMap): MapOp | undefined {
  const out = upper.fn === lower.fn ? stack(upper.out, lower.out) : undefined;
  if (!out) return undefined;
  const inputs: (View | number)[] = [];
  for (const [i, above] of upper.inputs.entries()) {
    const below = lower.inputs[i];
    if (typeof above === "number" || typeof below === "number") {
      if (!Object.is(above, below)) return undefined;
      inputs.push(above);
      continue;
    }
    const input = stack(above, below);
    // Otherwise the lower block might read what the upper has written.
    if (!input || (input.block === out.block && !sameView(input, out))) return undefined;
    inputs.push(input);
  }
  return { ...upper, out, inputs };
}

/** One matrix of the rows of both, if those of `lower` continue those of `upper`. */
function stack(upper: View, lower: View): View | undefined {
  const [rows, cols] = upper.shape;
  const continues =
    upper.block === lower.block &&
    upper.dtype === lower.dtype &&
    upper.shape.length === 2 &&
    sameNumbers(upper.strides, lower.strides) &&
    upper.strides[0] >= cols * upper.strides[1] &&
    upper.strides[1] > 0 &&
    lower.shape[1] === cols &&
    lower.offset === upper.offset + rows * upper.strides[0];
  return continues ? { ...upper, shape: [rows + lower.shape[0], cols] } : undefined;
}

/** The parts of the epilogue apply in a fixed order, so one can be added only while no later one is present. */
export function absorb(gemm: GemmOp, { fn, out, inputs }: SimpleMap): GemmOp | undefined {
  if (!sameView(gemm.out, out) || gemm.residual) return undefined;
  const isProduct = (input: View | number) => typeof input !== "number" && sameView(input, out);
  const position = inputs.findIndex(isProduct);
  const others = inputs.toSpliced(position, 1);
  if (position < 0 || others.some((input) => typeof input !== "number" && input.block === out.block)) return undefined;

  const [first, second] = others;
  const [firstRow, secondRow] = others.map(repeatedRow);
  const unscaled = !gemm.scale && !gemm.offset;
  const unbiased = unscaled && !gemm.relu && !gemm.bias;
  if (fn === "add" && unbiased && firstRow) return { ...gemm, bias: firstRow };
  if (unbiased && gemm.beta === 0) {
    // A factor of 0 or beyond float32 would hide an infinite sum, or make one.
    const alpha = fn === "mul" && typeof first === "number" ? gemm.alpha * first : 0;
    if (Math.abs(alpha) > 2 ** -60 && Math.abs(alpha) < 2 ** 60) return { ...gemm, alpha };
    if (fn === "sub" && position === 1 && typeof first === "object") {
      return { ...gemm, alpha: -gemm.alpha, residual: first, residualScale: 1 };
    }
  }
  if (fn === "relu" && unscaled) return { ...gemm, relu: true };
  if (fn === "mul" && unscaled && firstRow) return { ...gemm, scale: firstRow };
  if (fn === "mulAdd" && position < 2 && unscaled && firstRow && secondRow) {
    return { ...gemm, scale: firstRow, offset: secondRow };
  }
  if (typeof first !== "object") return undefined;
  if (fn === "add") return { ...gemm, residual: first, residualScale: 1 };
  if (fn === "sub" && position === 0) return { ...gemm, residual: first, residualScale: -1 };
  if (fn === "mulAdd" && position === 2 && typeof second === "number") {
    return { ...gemm, residual: first, residualScale: second };
  }
  return undefined;
}

/** The contiguous vector that a matrix repeats in every row, if it does. */
function repeatedRow(input: View | number): View | undefined {
  if (typeof input === "number" || input.shape.length !== 2) return undefined;
  const repeats = input.strides[0] === 0 || input.shape[0] === 1;
  return repeats && (input.strides[1] === 1 || input.shape[1] === 1) ? select(input, 0, 0) : undefined;
}
