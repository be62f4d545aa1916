import type { HostMatrix } from "../../../base/host-matrix.js";
import type { KaldiReader } from "../../../io/kaldi/reader.js";
import type { KaldiWriter } from "../../../io/kaldi/writer.js";
import { quantizeWeights, rangeOf, type WeightRange } from "../../../ops/int8.js";
import { TOP_LEVEL } from "../../../ops/int8-layout.js";

/** In a file, where Kaldi's own matrices have "FM". */
const TOKEN = "QM";

/**
 * Weights whose rows are each a scale times 8-bit integers. Inference in int8 uses those alone. To any other code, such
 * as a trainer, this is an ordinary matrix, whose floats are made when `data` is first read.
 */
export class QuantizedMatrix implements HostMatrix {
  #data: Float32Array | undefined;

  constructor(
    readonly rows: number,
    readonly cols: number,
    readonly scales: Float32Array,
    readonly integers: Int8Array,
  ) {}

  static from(matrix: HostMatrix): QuantizedMatrix {
    // Floats that have been handed out may have been changed.
    if (matrix instanceof QuantizedMatrix && !matrix.#data) return matrix;
    const { rows, cols, data } = matrix;
    const result = new QuantizedMatrix(rows, cols, new Float32Array(rows), new Int8Array(rows * cols));
    for (let row = 0; row < rows; row++) {
      const weights = data.subarray(row * cols, (row + 1) * cols);
      result.scales[row] = quantizeWeights(weights, result.row(row), rangeKeepingSteps(weights));
    }
    return result;
  }

  /** Reads one, if that is what comes next. */
  static accept(reader: KaldiReader): QuantizedMatrix | undefined {
    if (!reader.binary || !reader.acceptToken(TOKEN)) return undefined;
    const [start, rows, cols] = [reader.position, reader.readSize(), reader.readSize()];
    const what = `an int8 matrix of ${rows}×${cols}`;
    const scales = new Float32Array(reader.readBytes(4 * rows, what).slice().buffer);
    if (!scales.every(Number.isFinite)) throw reader.error(`A scale of ${what} is not finite`, start);
    return new QuantizedMatrix(rows, cols, scales, new Int8Array(reader.readBytes(rows * cols, what).slice().buffer));
  }

  write(writer: KaldiWriter): void {
    writer.writeToken(TOKEN);
    writer.writeInt(this.rows);
    writer.writeInt(this.cols);
    writer.writeBytes(this.scales);
    writer.writeBytes(this.integers);
  }

  row(row: number): Int8Array {
    return this.integers.subarray(row * this.cols, (row + 1) * this.cols);
  }

  get data(): Float32Array {
    this.#data ??= this.floats();
    return this.#data;
  }

  /** As `data`, but what it makes is not kept. */
  floats(): Float32Array {
    if (this.#data) return this.#data;
    const { rows, cols, scales, integers } = this;
    const floats = new Float32Array(rows * cols);
    for (let row = 0, at = 0; row < rows; row++) {
      for (const end = at + cols; at < end; at++) floats[at] = scales[row] * integers[at];
    }
    return floats;
  }
}

/**
 * As `rangeOf`, but weights that are already whole multiples of a step keep it, so that rounding twice changes nothing.
 * `rangeOf` alone could miss that step: rounding shifts the groups' peaks, which can lower its `top` or raise it by up to 3.
 */
function rangeKeepingSteps(weights: Float32Array): WeightRange {
  const range = rangeOf(weights);
  for (let top = TOP_LEVEL; top >= range.top - 3; top--) {
    if (areMultiples(weights, Math.fround(range.largest / top))) return { ...range, top };
  }
  return range;
}

function areMultiples(values: Float32Array, step: number): boolean {
  for (let i = 0; i < values.length; i++)
    if (Math.fround(step * Math.round(values[i] / step)) !== values[i]) return false;
  return true;
}
