import { describe } from "../../base/describe.js";
import type { FloatArray } from "../../base/dtype.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { Bytes } from "../bytes/bytes.js";
import { formatFloat32, formatFloat64, MAX_FLOAT32_BYTES, printFloat32 } from "../bytes/decimal.js";
import { encodeText } from "../bytes/text.js";
import { type CompressionMethod, compress } from "./compressed.js";
import { MAX_TOKEN_BYTES } from "./reader.js";

/** Smaller data is cheaper to buffer than to hand to `send`. */
const SEND_BYTES = 2 ** 16;

/** Writes the primitives that KaldiReader reads, spaced as Kaldi spaces them. Numbers in text read back exactly. */
export class KaldiWriter {
  readonly binary: boolean;
  readonly #send: ((bytes: Uint8Array) => void) | undefined;
  #bytes = new Uint8Array(256);
  #view = new DataView(this.#bytes.buffer);
  #length = 0;

  /** Starts a whole file: in binary mode, with its header. */
  static open(binary: boolean): KaldiWriter {
    const writer = new KaldiWriter(binary);
    writer.writeHeader();
    return writer;
  }

  /** With `send`, the buffer stays small: large arrays and long text are passed to it, in order, as they are written. */
  constructor(binary: boolean, send?: (bytes: Uint8Array) => void) {
    this.binary = binary;
    this.#send = send;
  }

  get length(): number {
    return this.#length;
  }

  /** Everything written, as a view that the next write overwrites. The writer is then empty, and keeps its buffer. */
  drain(): Uint8Array {
    const bytes = this.#bytes.subarray(0, this.#length);
    this.#length = 0;
    return bytes;
  }

  /** Everything written, in an array of its own. */
  finish(): Bytes {
    return this.#length === this.#bytes.length ? this.#bytes : this.#bytes.slice(0, this.#length);
  }

  writeHeader(): void {
    if (this.binary) this.writeText("\0B");
  }

  writeBytes(data: ArrayBufferView): void {
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    if (this.#send && bytes.length >= SEND_BYTES) {
      this.#send(this.drain());
      this.#send(bytes);
      return;
    }
    const start = this.#extend(bytes.length);
    this.#bytes.set(bytes, start);
  }

  /** Writes UTF-8 with nothing after it, in both modes. */
  writeText(text: string): void {
    const start = this.#extend(text.length);
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code >= 0x80) {
        this.#length = start;
        this.writeBytes(encodeText(text));
        return;
      }
      this.#bytes[start + i] = code;
    }
  }

  /** With its line feed, in both modes. */
  writeLine(line: string): void {
    this.writeText(`${line}\n`);
  }

  /** A line feed in text mode, and nothing in binary mode. */
  breakLine(): void {
    if (!this.binary) this.writeText("\n");
  }

  writeToken(token: string): void {
    if (!isToken(token)) {
      throw new ArgumentError(`A key or token must be one word with no control characters, not ${describe(token)}`);
    }
    this.writeText(`${token} `);
  }

  writeBool(value: boolean): void {
    this.writeText(`${value ? "T" : "F"}${this.binary ? "" : " "}`);
  }

  writeInt(value: number): void {
    if ((value | 0) !== value) throw new ArgumentError(`Expected a 32-bit integer, not ${value}`);
    if (this.binary) {
      const start = this.#extendScalar(4);
      this.#view.setInt32(start, value, true);
    } else this.writeText(`${value} `);
  }

  /** Rounds to float32. */
  writeFloat(value: number): void {
    if (this.binary) {
      const start = this.#extendScalar(4);
      this.#view.setFloat32(start, value, true);
    } else this.writeText(`${formatFloat32(value)} `);
  }

  writeDouble(value: number): void {
    if (this.binary) {
      const start = this.#extendScalar(8);
      this.#view.setFloat64(start, value, true);
    } else this.writeText(`${formatFloat64(value)} `);
  }

  writeIntVector(values: Int32Array | readonly number[]): void {
    if (this.binary) {
      this.writeInt(values.length);
      this.writeBytes(Int32Array.from(values));
    } else this.writeLine(["[", ...values, "]"].join(" "));
  }

  writeIntPairs(pairs: readonly (readonly [number, number])[]): void {
    if (this.binary) {
      this.writeInt(pairs.length);
      this.writeBytes(Int32Array.from(pairs.flat()));
    } else this.writeLine(["[", ...pairs.map((pair) => pair.join(",")), "]"].join(" "));
  }

  writeVector(vector: FloatArray): void {
    const precision = precisionOf(vector);
    if (this.binary) {
      this.writeToken(`${precision}V`);
      this.writeInt(vector.length);
      this.writeBytes(vector);
    } else {
      this.writeText(" [ ");
      this.#writeNumbers(vector);
      this.writeLine("]");
    }
  }

  /** Only binary mode compresses. A matrix with no elements is written as 0×0, the only such shape Kaldi reads. */
  writeMatrix({ rows, cols, data }: HostMatrix<FloatArray>, compression?: CompressionMethod): void {
    const precision = precisionOf(data);
    if (!Number.isInteger(rows) || !Number.isInteger(cols) || rows < 0 || cols < 0 || rows * cols !== data.length) {
      throw new ShapeError(`A matrix of ${rows}×${cols} cannot have ${data.length} values`);
    }
    if (!this.binary) {
      this.writeText(data.length === 0 ? " [ " : " [");
      this.writeRows(data, cols);
      this.writeLine("]");
    } else if (compression !== undefined && data.length > 0) {
      const single = data instanceof Float32Array ? data : new Float32Array(data);
      const { header, body } = compress({ rows, cols, data: single }, compression);
      this.writeToken(header.format);
      this.writeBytes(Float32Array.of(header.min, header.range));
      this.writeBytes(Int32Array.of(rows, cols));
      this.writeBytes(body);
    } else {
      this.writeToken(`${precision}M`);
      this.writeInt(data.length === 0 ? 0 : rows);
      this.writeInt(data.length === 0 ? 0 : cols);
      this.writeBytes(data);
    }
  }

  /** Whole rows of an uncompressed matrix, without what comes before and after them. */
  writeRows(data: FloatArray, cols: number): void {
    if (this.binary) this.writeBytes(data);
    else {
      for (let start = 0; start < data.length; start += cols) {
        if (this.#length >= SEND_BYTES) this.#send?.(this.drain());
        this.writeText("\n  ");
        this.#writeNumbers(data.subarray(start, start + cols));
      }
    }
  }

  #writeNumbers(values: FloatArray): void {
    if (values instanceof Float64Array) {
      for (const value of values) this.writeDouble(value);
      return;
    }
    for (let i = 0; i < values.length; i++) {
      const start = this.#extend(MAX_FLOAT32_BYTES + 1);
      this.#length = printFloat32(values[i], this.#bytes, start);
      this.#bytes[this.#length++] = 0x20;
    }
  }

  /** Writes the byte that gives a scalar's width, and makes room for the scalar. */
  #extendScalar(width: number): number {
    const start = this.#extend(1 + width);
    this.#bytes[start] = width;
    return start + 1;
  }

  /** Makes room for `count` bytes, and gives the offset of the first. It may replace `#bytes` and `#view`. */
  #extend(count: number): number {
    const start = this.#length;
    this.#length += count;
    if (this.#length > this.#bytes.length) {
      const grown = new Uint8Array(Math.max(this.#length, 2 * this.#bytes.length));
      grown.set(this.#bytes.subarray(0, start));
      this.#bytes = grown;
      this.#view = new DataView(grown.buffer);
    }
    return start;
  }
}

/** Whether Kaldi can use the text as a token or a key. */
export function isToken(text: string): boolean {
  return typeof text === "string" && text.length <= MAX_TOKEN_BYTES && /^[!-~\u0080-\uffff]+$/.test(text);
}

function precisionOf(data: FloatArray): "F" | "D" {
  if (data instanceof Float32Array) return "F";
  if (data instanceof Float64Array) return "D";
  throw new ArgumentError("The values of a matrix or vector must be a Float32Array or a Float64Array");
}
