/**
 * The arithmetic of both convolution components, which never copies out patches. The patch at one output position is a
 * few runs of adjacent input columns, so it is one gemm over all rows with a tap for each run. Padding is left out.
 */

import type { HostMatrix } from "../../base/host-matrix.js";
import { narrow, transpose } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { MAX_CONVOLUTION_TAPS } from "../base/limits.js";
import { checkBias } from "./affine.js";
import { addBiasGradient } from "./core/blocks.js";
import type { Emitter } from "./core/component.js";
import { check } from "./core/schema.js";

/** `width` columns of one of the input frames, and the columns of the weights that they meet. */
export interface Tap {
  readonly frame: number;
  readonly inputColumn: number;
  readonly weightColumn: number;
  readonly width: number;
}

export function checkTapCount(positions: number, offsets: number): void {
  const reason = `${positions} output positions times ${offsets} offsets is past the limit of ${MAX_CONVOLUTION_TAPS}`;
  check(positions * offsets <= MAX_CONVOLUTION_TAPS, reason);
}

/** Filters applied at several positions. The output has a block of columns for each position, one for each filter. */
export class FilterBank {
  readonly parameters: { readonly weights: HostMatrix; readonly bias: Float32Array };
  readonly outputDim: number;
  readonly #positions: number;
  readonly #tapsAt: (position: number) => readonly Tap[];

  /** `weights` has a row for each filter. `tapsAt` must give at least one tap. */
  constructor(
    weights: HostMatrix,
    bias: Float32Array,
    positions: number,
    tapsAt: (position: number) => readonly Tap[],
  ) {
    checkBias(weights, bias);
    this.parameters = { weights, bias };
    this.outputDim = positions * weights.rows;
    this.#positions = positions;
    this.#tapsAt = tapsAt;
  }

  apply(ops: Emitter, output: View, frames: readonly View[]): void {
    const { weights, bias } = this.parameters;
    this.#forEachPosition(output, (block, taps) => {
      const patch = taps.map((tap) => inputOf(frames, tap));
      const factors = taps.map((tap) => transpose(weightsOf(ops.parameter(weights), tap)));
      ops.gemm(block, patch, factors, { bias: ops.parameter(bias) });
    });
  }

  addInputDerivs(ops: Emitter, frameDerivs: readonly View[], outputDeriv: View): void {
    const weights = ops.parameter(this.parameters.weights);
    this.#forEachPosition(outputDeriv, (block, taps) => {
      for (const tap of taps) ops.gemm(inputOf(frameDerivs, tap), [block], [weightsOf(weights, tap)], { beta: 1 });
    });
  }

  addGradients(ops: Emitter, frames: readonly View[], outputDeriv: View): void {
    // All positions that use the same columns of the weights go into one product.
    const products = new Map<string, { tap: Tap; a: View[]; b: View[] }>();
    this.#forEachPosition(outputDeriv, (block, taps) => {
      for (const tap of taps) {
        const key = `${tap.weightColumn} ${tap.width}`;
        const product = products.get(key) ?? { tap, a: [], b: [] };
        products.set(key, product);
        product.a.push(transpose(block));
        product.b.push(inputOf(frames, tap));
      }
    });
    const gradient = ops.gradient(this.parameters.weights);
    for (const { tap, a, b } of products.values()) ops.gemm(weightsOf(gradient, tap), a, b, { beta: 1 });
    addBiasGradient(ops, this.parameters.bias, outputDeriv);
  }

  #forEachPosition(matrix: View, visit: (block: View, taps: readonly Tap[]) => void): void {
    const filters = this.parameters.weights.rows;
    for (let position = 0; position < this.#positions; position++) {
      visit(narrow(matrix, 1, position * filters, filters), joinAdjacent(this.#tapsAt(position)));
    }
  }
}

function inputOf(frames: readonly View[], { frame, inputColumn, width }: Tap): View {
  return narrow(frames[frame], 1, inputColumn, width);
}

function weightsOf(weights: View, { weightColumn, width }: Tap): View {
  return narrow(weights, 1, weightColumn, width);
}

function joinAdjacent(taps: readonly Tap[]): Tap[] {
  const joined: Tap[] = [];
  for (const tap of taps) {
    const last = joined.at(-1);
    const follows =
      last?.frame === tap.frame &&
      last.inputColumn + last.width === tap.inputColumn &&
      last.weightColumn + last.width === tap.weightColumn;
    if (follows) joined[joined.length - 1] = { ...last, width: last.width + tap.width };
    else joined.push(tap);
  }
  return joined;
}
