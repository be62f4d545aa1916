/**
 * NumPy's a[:, i, j] as rows of a matrix, so that `copyRows` reads any selection and `scatterRows` writes it, and the tensor
 * is never copied. The matrix lies over the tensor's own storage. Its columns are a run of axes that no index names. Its rows
 * are one common step apart, so that a position on all the other axes is a row number, which maps on the backend compute.
 */

import { checkInteger } from "../../../base/checks.js";
import { gcd } from "../../../base/gcd.js";
import { broadcastTo, isContiguous, permute, reshape, type Shape, sizeOf, withRank } from "../../../base/layout.js";
import { repeatsElements } from "../../../ops/overlap.js";
import { mayShare } from "../../../ops/plan/slot.js";
import type { View } from "../../../ops/view.js";
import { refOf } from "../../memory/storage-ref.js";
import { Call } from "../call.js";
import { checkElement, checkRank } from "../checks.js";
import { type TensorData, toHostArray } from "../host-data.js";
import { movedDType, resultDType } from "../promotion.js";
import * as views from "../views.js";
import { writeReshaped } from "./staging.js";

/** The axes from `start` to `end`, with `end` excluded. */
type Run = readonly [start: number, end: number];

/** A call that reads or writes the elements that indexes name. */
export class Selection extends Call {
  /** The checked copies of the indexes that came as tensors. */
  readonly #computed: View[] = [];

  /** Indexes into an axis of `length`, from the host or a tensor, as contiguous int32 from 0 on. */
  positions(indexes: unknown, length: number): View {
    if (!refOf(indexes)) {
      const { data, shape } = toHostArray(this.device, `${this.name}'s indexes`, indexes as TensorData, "int32");
      const checked = new Int32Array(data.length);
      for (let i = 0; i < data.length; i++) {
        const index = data[i];
        if (index < -length || index >= length) checkInteger(`${this.name}: index ${i}`, index, -length, length - 1);
        checked[i] = index < 0 ? index + length : index;
      }
      return this.constant(checked, shape);
    }
    const view = this.integers(this.viewOf(indexes), "a tensor of indexes");
    const checked = this.checkIndexes(this.reshaped(view), length, 0 - length, true);
    this.#computed.push(checked);
    return reshape(checked, view.shape) as View;
  }

  /** 0 to length − 1, along an axis that has `after` more behind it. */
  everyPosition(length: number, after: number): View {
    const positions = new Int32Array(length);
    for (let i = 0; i < length; i++) positions[i] = i;
    return withRank(this.constant(positions), 1 + after);
  }

  /** Runs `source[…, indexes[0], indexes[1], …]`, where the first of the `positions` is for axis `first`. */
  read(source: View, first: number, indexes: readonly View[], target: unknown): View {
    const out = this.optionalTarget(target);
    const { shape, matrix, order, rows } = this.#locate(source, first, indexes);
    movedDType(this, [source], out);
    const result = this.result(out, shape, out?.dtype ?? source.dtype);
    const failed = out && this.#failed();
    const isDirect = !failed && result.dtype === source.dtype && !mayShare(result.block, source.block);
    const taken = isDirect ? result : this.scratch(shape, source.dtype);
    const size = [rows.shape[0], matrix.shape[1]];
    writeReshaped(this, permute(taken, order), size, (to) => this.copyRows(to, matrix, rows));
    if (!failed) return this.finish(this.map("copy", result, taken));
    const choices = [failed, out, taken].map((view) => this.input(view, result.dtype, result));
    return this.finish(this.map("where", result, ...choices));
  }

  /** Runs the assignment, or the addition, of `values` to the same selection of a `target` of this call. */
  write(target: View, first: number, indexes: readonly View[], values: View | number, add: boolean): void {
    const { shape, matrix, order, rows } = this.#locate(target, first, indexes);
    const { dtype } = target;
    if (add || (typeof values === "number" && dtype !== "uint8")) resultDType(this, [values], target);
    else if (typeof values === "number") checkElement(`${this.name}: the value`, values, dtype);
    else movedDType(this, [values], target);
    // The matrix may cover more than the target, so values from anywhere in its block are copied.
    const given =
      typeof values === "number"
        ? this.map("copy", this.scratch([], dtype), values)
        : values.dtype === dtype && !mayShare(values.block, target.block)
          ? values
          : this.convert(values, (lengths) => this.scratch(lengths, dtype));
    const size = [rows.shape[0], matrix.shape[1]];
    const source = this.reshaped(permute(views.broadcastTo(this.name, given, shape), order), size);
    const failed = this.#failed();
    const guarded = failed ? this.map("where", this.scratch(rows.shape, "int32"), failed, -1, rows) : rows;
    this.emit({ kind: "scatterRows", out: matrix, source, indexes: guarded, add });
    this.run();
  }

  /** A GPU cannot stop at a bad index, and marks it with −1. There this is 1 if any is bad, so that nothing is written. */
  #failed(): View | undefined {
    if (this.device.backend.info.backend !== "webgpu" || this.#computed.length === 0) return undefined;
    const scalar = () => this.scratch([], "int32");
    const least = this.#computed
      .map((checked) => this.reduce("min", scalar(), [checked]))
      .reduce((a, b) => this.map("min", scalar(), a, b));
    return this.map("less", scalar(), least, 0);
  }

  /** `order` arranges the axes of the result's `shape` as those of the `rows`, and then those of the matrix's columns. */
  #locate(view: View, first: number, indexes: readonly View[]) {
    const [rank, end] = [view.shape.length, first + indexes.length];
    const picked = views.broadcastShape(
      this.name,
      indexes.map(({ shape }) => shape),
    );
    const shape = view.shape.toSpliced(first, indexes.length, ...picked);
    checkRank(this.name, shape.length);
    this.device.checkFits(shape, view.dtype);

    const runs = Array.from({ length: rank - end + 1 }, (_, i): Run => [end + i, rank]);
    if (sizeOf(view.shape.slice(end)) === 1) runs.unshift([0, first]);
    let found: ReturnType<typeof matrixOver>;
    // The last run is empty, and so always gives a matrix.
    for (let i = 0; !found; i++) found = matrixOver(view, runs[i]);
    const { matrix, firstRow, rowAxes, run } = found;

    // An axis behind the indexed ones moves by this much in the result.
    const shift = shape.length - rank;
    const columns = [...shape.keys()].slice(...run.map((axis) => (run[0] < end ? axis : axis + shift)));
    const leading = [...shape.keys()].filter((axis) => !columns.includes(axis));
    const rowShape = leading.map((axis) => shape[axis]);
    const behind = (axis: number) => leading.filter((other) => other > axis).length;
    const terms = (shape.includes(0) ? [] : rowAxes).map((axis) => ({
      factor: view.strides[axis] / matrix.strides[0],
      positions:
        axis >= first && axis < end
          ? withRank(indexes[axis - first], indexes[axis - first].shape.length + behind(first + picked.length - 1))
          : this.everyPosition(view.shape[axis], behind(axis < first ? axis : axis + shift)),
    }));
    const rows = this.#addUp(terms, firstRow, shape.includes(0) ? [0] : rowShape);
    const order = [...leading, ...columns];
    return { shape, matrix, order, rows };
  }

  /** start + Σ factor·positions, as a contiguous vector. The small terms go first, so that few passes are long. */
  #addUp(terms: { factor: number; positions: View }[], start: number, shape: Shape): View {
    let sum: View | number = start;
    for (const { factor, positions } of terms.sort((a, b) => sizeOf(a.positions.shape) - sizeOf(b.positions.shape))) {
      const lengths: Shape = views.broadcastShape(this.name, [
        positions.shape,
        typeof sum === "number" ? [] : sum.shape,
      ]);
      sum =
        sum === 0 && factor === 1
          ? positions
          : this.map("mulAdd", this.scratch(lengths, "int32"), positions, factor, sum);
    }
    const whole = typeof sum === "number" ? undefined : broadcastTo(sum, shape);
    return this.reshaped(whole && isContiguous(whole) ? whole : this.map("copy", this.scratch(shape, "int32"), sum));
  }
}

/** The matrix whose columns are the axes of `run`, unless those are unevenly spaced or its rows would overlap. */
function matrixOver(view: View, run: Run) {
  const all = [...view.shape.keys()];
  const across = permute(view, all.slice(...run));
  const line = reshape(across, [sizeOf(across.shape)]);
  if (!line) return undefined;
  const rowAxes = all.filter(
    (axis) => (axis < run[0] || axis >= run[1]) && view.shape[axis] > 1 && view.strides[axis] !== 0,
  );
  const step = rowAxes.reduce((divisor, axis) => gcd(divisor, Math.abs(view.strides[axis])), 0) || 1;
  const reaches = rowAxes.map((axis) => ((view.shape[axis] - 1) * view.strides[axis]) / step);
  const firstRow = reaches.reduce((sum, reach) => sum + Math.max(-reach, 0), 0);
  const height = view.shape.includes(0) ? 0 : reaches.reduce((sum, reach) => sum + Math.abs(reach), 1);
  const matrix = {
    ...view,
    offset: view.offset - firstRow * step,
    shape: [height, line.shape[0]],
    strides: [step, line.strides[0]],
  };
  return repeatsElements(matrix) ? undefined : { matrix, firstRow, rowAxes, run };
}
