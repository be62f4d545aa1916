import { ShapeError } from "../../base/errors.js";
import { MAX_FLOAT32_BYTES, printFloat32 } from "../bytes/decimal.js";
import type { KaldiWriter } from "./writer.js";

/** About how many values are encoded between flushes. */
const BLOCK_VALUES = 2 ** 18;

/** A float32 matrix that is written as its rows are computed. It is not empty, and can be written once. */
export class MatrixInPieces {
  readonly #rows: number;
  readonly #cols: number;
  readonly #pieces: AsyncIterable<Float32Array>;

  /** Each piece is whole rows, and need last only until the next is asked for. */
  constructor(rows: number, cols: number, pieces: AsyncIterable<Float32Array>) {
    this.#rows = rows;
    this.#cols = cols;
    this.#pieces = pieces;
  }

  /** Gives the bytes of `codecs.matrix`. `flush` empties the writer, and resolves when there is room for more. */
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
        const block = piece.subarray(start, start + blockLength);
        if (writer.binary) writer.writeBytes(block);
        else writeTextRows(writer, block, cols);
        await flush();
      }
      written += piece.length;
    }
    if (written !== rows * cols) throw new ShapeError(`A matrix of ${rows}×${cols} cannot have ${written} values`);
    if (!writer.binary) writer.writeLine("]");
  }
}

function writeTextRows(writer: KaldiWriter, values: Float32Array, cols: number): void {
  const line = new Uint8Array(cols * (MAX_FLOAT32_BYTES + 1));
  for (let start = 0; start < values.length; start += cols) {
    let length = 0;
    for (let i = start; i < start + cols; i++) {
      length = printFloat32(values[i], line, length);
      line[length++] = 0x20;
    }
    writer.writeText("\n  ");
    writer.writeBytes(line.subarray(0, length));
  }
}
