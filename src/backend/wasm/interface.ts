/**
 * The kernels, and the parameters of each. From this file and the ops' definitions, scripts/wasm-bindings.mjs generates
 * both sides of every call: for the host a function that writes each struct, and for the kernels a class that reads it
 * and the switch that finds them.
 *
 * An op with a `RoutineDefinition` needs no entry here. Its struct is its operands and settings. Its kernel is named after
 * it, as `checkIndexes` is in assembly/kernels/check-indexes.ts, and is generic if the op has several dtypes.
 *
 * A kernel is called as `kernel(parameters, start, end, workspace)`, and computes items `start` to `end`, of which there
 * is at least one. Threads take ranges of any length in any order, so no result may depend on where a range ends, and
 * no two items may write one element. A kernel may read, but not write, up to 64 bytes past any element. It does not
 * allocate, and has no static data or mutable globals. V8 swaps in optimised code between calls, never during one,
 * so a long inner loop belongs in a function of its own that is called many times.
 */

import type { DType } from "../../base/dtype.js";
import { ARITHMETIC_DTYPES, FLOATS } from "../../ops/definition.js";

/** A method of `LaunchWriter`, or the name of a struct. In brackets, a list of those. */
type Field = string | readonly [item: string];

const GATHER = {
  out: "matrix",
  /** Whether an item is four columns, or else a row. */
  byColumns: "flag",
};

/** Strides are in bytes. */
export const STRUCTS: Record<string, Record<string, Field>> = {
  Gemm: {
    out: "matrix",
    residual: "matrix",
    outBatchStride: "i32",
    residualBatchStride: "i32",
    alpha: "f64",
    beta: "f64",
    residualScale: "f64",
    bias: "address",
    scale: "address",
    offset: "address",
    relu: "flag",
    packed: "flag",
    int8: "flag",
    /** Whether to take the plain loops of gemm/small.ts. */
    small: "flag",
    /** Taps with k = 0 are left out. */
    taps: ["Tap"],
    /** How many chains (src/ops/summation.ts) all the taps have together, or for int8 how many blocks. */
    chains: "i32",
    /** An item is this many whole rows of one product. If this is 0, it is `itemColumns` whole columns. */
    itemRows: "i32",
    itemColumns: "i32",
    itemsPerProduct: "i32",
    /** For `pairedGemm` and `sevensGemm`: how many rows the second tap lies after the first. */
    lag: "i32",
    /** For `pairedGemm`: how many pairs of rows there are. `itemRows` then counts pairs. */
    pairs: "i32",
  },
  /** The column stride of a packed b is the distance between its panels. */
  Tap: { a: "matrix", b: "matrix", aBatchStride: "i32", bBatchStride: "i32" },

  /** In a tile, operand 0 is the output, and the leaves follow. Then come a reduction's positions, and intermediate results. */
  Expression: {
    /** The `ElementType` of the leaves, and of the results. */
    leafType: "i32",
    type: "i32",
    leaves: ["leaf"],
    instructions: ["Instruction"],
    /** The room in the workspace for one operand of a tile. */
    bufferBytes: "i32",
  },
  /** A `MapCode`, and operands of the tile. */
  Instruction: { code: "i32", out: "i32", a: "i32", b: "i32", c: "i32" },
  /** One loop over tiles, each of which takes `block` positions. It has a stride for each operand that is in memory. */
  TiledAxis: { role: "i32", length: "i32", block: "i32", strides: ["i32"] },
  /** A loop nest, from the outermost loop in. */
  Nest: { axes: ["TiledAxis"] },
  /** One function of contiguous views of one type. It is the most frequent op by far, so it has no lists. */
  SimpleMap: { out: "address", type: "i32", code: "i32", arity: "i32", a: "leaf", b: "leaf", c: "leaf" },
  TiledMap: { out: "address", expression: "Expression", nest: "Nest" },

  Reduce: {
    out: "address",
    code: "i32",
    alpha: "f64",
    beta: "f64",
    expression: "Expression",
    /** The operands of the tile that hold the inputs. */
    a: "i32",
    b: "i32",
    kept: "Nest",
    reduced: "Nest",
    /** Whether a tile is reduced down its columns, or else along its rows. */
    down: "flag",
    /** The tiles that make up one reduction, and the parts into which they are divided for threads. */
    tiles: "i32",
    parts: "i32",
    /** The most outputs that a tile has. */
    outputs: "i32",
  },

  CopyRows: { ...GATHER, source: "matrix", indexes: "address" },
  AddRowsMulti: { ...GATHER, sources: ["matrix"], starts: "address", entries: "matrix", alpha: "f64", beta: "f64" },
};

interface KernelEntry {
  /** In assembly/kernels/. */
  readonly file: string;
  readonly struct: string;
  /** The dtypes that it is compiled for, if it is generic. */
  readonly dtypes?: readonly DType[];
}

/** The kernels of the ops that have an encoder of their own. */
export const KERNELS: Record<string, KernelEntry> = {
  gemm: { file: "gemm/gemm", struct: "Gemm", dtypes: FLOATS },
  pairedGemm: { file: "gemm/paired", struct: "Gemm" },
  sevensGemm: { file: "gemm/sevens", struct: "Gemm" },
  simpleMap: { file: "map", struct: "SimpleMap" },
  tiledMap: { file: "map", struct: "TiledMap" },
  reduce: { file: "reduce", struct: "Reduce", dtypes: ARITHMETIC_DTYPES },
  reduceJoin: { file: "reduce", struct: "Reduce", dtypes: ARITHMETIC_DTYPES },
  /** It only moves bits, so the kernel of float32 serves int32 too. */
  copyRows: { file: "gather", struct: "CopyRows", dtypes: [...FLOATS, "uint8"] },
  addRowsMulti: { file: "gather", struct: "AddRowsMulti", dtypes: ARITHMETIC_DTYPES },
};
