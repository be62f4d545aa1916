import { ShapeError } from "../../base/errors.js";
import type { KaldiWriter } from "./writer.js";

/** About how many values are encoded between flushes. */
const BLOCK_VALUES = 2 ** 18;

/** A float32 matrix that is written as its rows are computed. It is not empty, and can be written once. */
export class MatrixInPieces {
  readonly #rows: number;
  readonly #cols: number;
  readonly #pieces: AsyncIterable<Float32Array>;

  /** Each piece is whole rows. It may be overwritten once the next is asked for. */
  constructor(rows: number, cols: number, pieces: AsyncIterable<Float32Array>) {
    this.#rows = rows;
    this.#cols = cols;
    this.#pieces = pieces;
  }

  /** Writes the same bytes as `codecs.matrix`. `flush` empties the writer, and resolves when there is room for more. */
  async writeTo(writer: KaldiWriter, flush: () => Promise<unknown>): Promise<void> {
    const [rows, cols] = [this.#rows, this.#cols];
    writer.writeHeader();
    if (writer.binary) {
      writer.writeToken("FM");
      writer.writeInt(rows);
      writer.writeInt(cols);
    } else writer.writeText(" [");

    const blockLength = cols * Math.ceil(BLOCK_VALUES / cols);
    let written = 0;
    for await (const piece of this.#pieces) {
      for (let start = 0; start < piece.length; start += blockLength) {
        writer.writeRows(piece.subarray(start, start + blockLength), cols);
        await flush();
      }
      written += piece.length;
    }
    if (written !== rows * cols) throw new ShapeError(`A matrix of ${rows}×${cols} cannot have ${written} values`);
    if (!writer.binary) writer.writeLine("]");
  }
}
