/**
 * The likeliest i-vector w maximises linear · w − ½ wᵀ · quadratic · w. Each frame adds to both terms, through the
 * Gaussians that it belongs to. Symmetric matrices are kept as their lower triangles, row by row.
 */

import { FormatError } from "../../base/errors.js";
import type { Subspace } from "./extractor.js";

/** Of conjugate gradient, as in Kaldi. Each estimate starts from the one before, so it need not converge at once. */
const ITERATIONS = 15;

/** What a frame of weight 1 adds through one Gaussian, whose projection is M and covariance Σ. */
interface GaussianTerms {
  /** Mᵀ Σ⁻¹, which the frame multiplies. */
  readonly linear: Float64Array;
  /** Mᵀ Σ⁻¹ M. */
  readonly quadratic: Float64Array;
}

/** The terms of all Gaussians. Each is derived on first use, so that a model loads quickly. */
export class SubspaceTerms {
  readonly dim: number;
  readonly #terms: (GaussianTerms | undefined)[];

  constructor(readonly subspace: Subspace) {
    this.dim = subspace.projections[0].cols;
    this.#terms = subspace.projections.map(() => undefined);
  }

  of(gaussian: number): GaussianTerms {
    this.#terms[gaussian] ??= this.#derive(gaussian);
    return this.#terms[gaussian];
  }

  #derive(gaussian: number): GaussianTerms {
    const { rows, cols, data } = this.subspace.projections[gaussian];
    const precision = this.subspace.precisions[gaussian].data;
    const linear = new Float64Array(cols * rows);
    const quadratic = new Float64Array((cols * (cols + 1)) / 2);
    const column = new Float64Array(rows);
    for (let i = 0, at = 0; i < cols; at += ++i) {
      for (let k = 0; k < rows; k++) column[k] = data[k * cols + i];
      addProduct(linear.subarray(i * rows, (i + 1) * rows), precision, column);
      addProduct(quadratic.subarray(at, at + i + 1), linear, column);
    }
    return { linear, quadratic };
  }
}

/** What has been heard of one speaker. */
export class IvectorStatistics {
  readonly #terms: SubspaceTerms;
  readonly #maxCount: number;
  readonly #linear: Float64Array;
  readonly #quadratic: Float64Array;
  /** By Gaussian, the weighted sum of the frames that are not yet in the terms, which are slow to update. */
  readonly #pending = new Map<number, { weight: number; readonly sum: number[] }>();
  #count = 0;

  /** Past a total weight of `maxCount`, unless that is 0, the prior grows along with the data. */
  constructor(terms: SubspaceTerms, maxCount: number) {
    this.#terms = terms;
    this.#maxCount = maxCount;
    this.#linear = new Float64Array(terms.dim);
    this.#quadratic = new Float64Array((terms.dim * (terms.dim + 1)) / 2);
  }

  /** A negative weight takes back what was added. */
  add(gaussian: number, weight: number, frame: Float32Array): void {
    const pending = this.#pending.get(gaussian) ?? { weight: 0, sum: new Array<number>(frame.length).fill(0) };
    this.#pending.set(gaussian, pending);
    pending.weight += weight;
    for (let i = 0; i < frame.length; i++) pending.sum[i] += weight * frame[i];
    this.#count += weight;
  }

  /** Scales everything down to a total weight of at most `count`, so that what comes next can matter. */
  limit(count: number): void {
    if (this.#count <= count) return;
    this.#addPending();
    const scale = count / this.#count;
    for (const term of [this.#linear, this.#quadratic]) term.set(term.map((value) => value * scale));
    this.#count = count;
  }

  /** The i-vector, less the mean of its prior, as networks take it. `guess` is the last estimate, or zeros. */
  estimate(guess: Float64Array): Float64Array {
    if (this.#count <= 0) return new Float64Array(guess.length);
    this.#addPending();
    const priorScale = this.#maxCount > 0 ? Math.max(1, this.#count / this.#maxCount) : 1;
    const { priorOffset } = this.#terms.subspace;
    const matrix = this.#quadratic;
    // We solve for w less the prior's mean. The prior then adds only to the diagonal, and the mean moves to the target.
    const target = this.#linear.map((value, i) => value - priorOffset * matrix[(i * (i + 1)) / 2]);
    let { solution, improved } = conjugateGradient(matrix, priorScale, target, guess, ITERATIONS);
    // A few iterations can leave the residual larger than they found it. Kaldi then solves exactly.
    if (!improved) ({ solution } = conjugateGradient(matrix, priorScale, target, solution, 10 * guess.length));
    if (solution.every((value) => Number.isFinite(Math.fround(value)))) return solution;
    throw new FormatError("The i-vector is not finite: its extractor, final.ie, is damaged, or the features are huge");
  }

  #addPending(): void {
    const [linear, quadratic] = [this.#linear, this.#quadratic];
    const frame = new Float64Array(this.#terms.subspace.projections[0].rows);
    for (const [gaussian, { weight, sum }] of this.#pending) {
      const terms = this.#terms.of(gaussian);
      frame.set(sum);
      addProduct(linear, terms.linear, frame);
      addScaled(quadratic, weight, terms.quadratic);
    }
    this.#pending.clear();
  }
}

/** Moves from `start` towards the solution of (triangle + diagonal · I) · solution = target. */
function conjugateGradient(
  triangle: Float64Array,
  diagonal: number,
  target: Float64Array,
  start: Float64Array,
  iterations: number,
): { solution: Float64Array; improved: boolean } {
  const solution = start.slice();
  const product = new Float64Array(start.length);
  multiply(product, triangle, diagonal, solution);
  const residual = target.map((value, i) => value - product[i]);
  const direction = residual.slice();
  const initial = dot(residual, residual);
  const negligible = 1e-24 * Math.max(1, dot(target, target));
  let error = initial;
  for (let done = 0; done < iterations && error > negligible; done++) {
    multiply(product, triangle, diagonal, direction);
    // In exact arithmetic the numerator is `error`. But the iterations stop short of the solution and magnify rounding,
    // so only this form, which is Kaldi's, stays as near to Kaldi's values as they are to themselves.
    const distance = dot(direction, residual) / dot(direction, product);
    for (let i = 0; i < solution.length; i++) {
      solution[i] += distance * direction[i];
      residual[i] -= distance * product[i];
    }
    const before = error;
    error = dot(residual, residual);
    for (let i = 0; i < solution.length; i++) direction[i] = residual[i] + (error / before) * direction[i];
  }
  return { solution, improved: error <= initial };
}

function multiply(out: Float64Array, triangle: Float64Array, diagonal: number, vector: Float64Array): void {
  for (let i = 0, at = 0; i < vector.length; i++, at++) {
    let sum = 0;
    for (let j = 0; j < i; j++, at++) {
      sum += triangle[at] * vector[j];
      out[j] += triangle[at] * vector[i];
    }
    out[i] = sum + (triangle[at] + diagonal) * vector[i];
  }
}

function addScaled(out: Float64Array, scale: number, values: Float64Array): void {
  for (let i = 0; i < out.length; i++) out[i] += scale * values[i];
}

/** Adds matrix · vector, for as many rows as `out` has. Four sums run side by side, since each must wait for its last add. */
function addProduct(out: Float64Array, matrix: Float64Array, vector: Float64Array): void {
  const cols = vector.length;
  let row = 0;
  for (; row + 4 <= out.length; row += 4) {
    let a = 0;
    let b = 0;
    let c = 0;
    let d = 0;
    for (let col = 0, at = row * cols; col < cols; col++, at++) {
      const value = vector[col];
      a += value * matrix[at];
      b += value * matrix[at + cols];
      c += value * matrix[at + 2 * cols];
      d += value * matrix[at + 3 * cols];
    }
    out[row] += a;
    out[row + 1] += b;
    out[row + 2] += c;
    out[row + 3] += d;
  }
  for (; row < out.length; row++) out[row] += dot(vector, matrix, row * cols);
}

/** The product of all of `a` with as much of `b`, from `offset` on. */
function dot(a: Float64Array, b: Float64Array, offset = 0): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[offset + i];
  return sum;
}
