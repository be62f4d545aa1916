/** The rules of op.ts as checks. Backends trust their callers, so a program passes here before it is prepared. */

import { bytesPerElement, type DType } from "../base/dtype.js";
import { ComputationError } from "../base/errors.js";
import { formatShape, isContiguous, type Shape, sameNumbers, sizeOf, spanOf } from "../base/layout.js";
import {
  type LstmGradientOp,
  type LstmOp,
  MAP_FUNCTIONS,
  type Op,
  type Program,
  packedShape,
  REDUCE_FUNCTIONS,
} from "./op.js";
import { overlaps, repeatsElements } from "./overlap.js";
import { opName } from "./print.js";
import { allowsInPlace, forEachView, type KernelTable } from "./table.js";
import { sameView, type View } from "./view.js";

/**
 * Checks shapes, dtypes, arities and layouts, that every view lies inside its block, and that no input shares
 * elements with `out`. An overlap that would be slow to prove passes: it can spoil values but not reach other memory.
 *
 * @throws ComputationError that names the first op at fault.
 */
export function validateProgram(program: Program): void {
  for (let index = 0; index < program.length; index++) {
    const op = program[index];
    const check: Checker = new Checker(op, index);
    if (!Object.hasOwn(RULES, op.kind)) check.fail("there is no such op");
    forEachView(op, (view, access, name) => {
      check.insideBlock(view, name);
      if (access !== "read" && repeatsElements(view)) check.fail(`${name} is written, but repeats elements`);
      if (name === "out") return;
      if (sameView(view, op.out)) {
        if (!allowsInPlace(op) && sizeOf(view.shape) > 0) check.fail(`${name} is the same view as out`);
      } else if (readsAllOf(op, name) && view.dtype === op.out.dtype && overlaps(view, op.out, "no")) {
        check.fail(`${name} shares elements with out`);
      }
    });
    (RULES[op.kind] as (op: Op, check: Checker) => void)(op, check);
  }
}

/** A gather reads only the rows that its indexes name, and those are not known here. */
function readsAllOf({ kind }: Op, operand: string): boolean {
  return !(kind === "copyRows" && operand === "source") && operand !== "sources";
}

class Checker {
  readonly #op: Op;
  readonly #index: number;

  constructor(op: Op, index: number) {
    this.#op = op;
    this.#index = index;
  }

  fail(reason: string): never {
    throw new ComputationError(`Op ${this.#index} (${opName(this.#op)}): ${reason}`);
  }

  insideBlock(view: View, name: string): void {
    const { offset, shape, strides } = view;
    const wellFormed =
      Number.isSafeInteger(offset) &&
      strides.length === shape.length &&
      shape.every((length, axis) => length >= 0 && Number.isSafeInteger(length) && Number.isSafeInteger(strides[axis]));
    if (!wellFormed) {
      this.fail(`${name} is malformed: offset ${offset}, shape ${formatShape(shape)}, strides ${formatShape(strides)}`);
    }
    const { start, end } = spanOf(view);
    const size = bytesPerElement(view.dtype);
    if (start < end && !(start >= 0 && end * size <= view.block.bytes)) {
      this.fail(`${name} spans bytes ${start * size} to ${end * size}, but its block has ${view.block.bytes}`);
    }
  }

  /** The shape of a view that must have `rank` axes. */
  shapeOf(view: View, name: string, rank: number): Shape {
    if (view.shape.length !== rank) this.fail(`${name} has shape ${formatShape(view.shape)}, but needs rank ${rank}`);
    return view.shape;
  }

  view(view: View, name: string, shape: Shape, dtype: DType = this.#op.out.dtype): void {
    if (view.dtype !== dtype) this.fail(`${name} is ${view.dtype}, not ${dtype}`);
    if (!sameNumbers(view.shape, shape)) {
      this.fail(`${name} has shape ${formatShape(view.shape)}, not ${formatShape(shape)}`);
    }
  }

  contiguous(view: View | undefined, name: string, shape: Shape, dtype?: DType): void {
    if (!view) return;
    this.view(view, name, shape, dtype);
    if (!isContiguous(view)) this.fail(`${name} is not contiguous`);
  }

  /** A float32 matrix with unit stride along its rows. */
  denseRows(view: View | undefined, name: string, rows: number, cols: number): void {
    if (!view) return;
    this.view(view, name, [rows, cols], "float32");
    if (view.strides[1] !== 1 && cols > 1 && rows > 0) this.fail(`${name} needs unit stride along its rows`);
  }

  float(dtype: DType): void {
    if (dtype === "int32") this.fail("it is not defined on int32");
  }

  signature(signature: { arity: number; integers: boolean } | undefined, inputs: number, dtype: DType): void {
    if (!signature) this.fail("there is no such function");
    if (inputs !== signature.arity) this.fail(`it has ${inputs} inputs, not ${signature.arity}`);
    if (!signature.integers) this.float(dtype);
  }
}

function cellRules(op: LstmOp | LstmGradientOp, check: Checker): void {
  const [rows, cells] = check.shapeOf(op.previous, "previous", 2);
  check.denseRows(op.previous, "previous", rows, cells);
  check.denseRows(op.gates, "gates", rows, 4 * cells);
  check.denseRows(op.peepholes, "peepholes", 3, cells);
  check.denseRows(op.masks, "masks", rows, 3);
  check.denseRows(op.out, "out", rows, (op.kind === "lstm" ? 2 : 5) * cells);
  if (op.kind === "lstmGradient") check.denseRows(op.outputDeriv, "outputDeriv", rows, 2 * cells);
}

const RULES: KernelTable<Checker> = {
  map({ fn, out, inputs }, check) {
    check.signature(MAP_FUNCTIONS[fn], inputs.length, out.dtype);
    for (const input of inputs) {
      if (typeof input !== "number") check.view(input, "an input", out.shape, fn === "copy" ? input.dtype : out.dtype);
    }
  },

  reduce({ fn, out, inputs, alpha, beta }, check) {
    const { dtype, shape } = inputs[0] ?? out;
    check.signature(REDUCE_FUNCTIONS[fn], inputs.length, dtype);
    for (const input of inputs) check.view(input, "an input", shape, dtype);
    check.view(out, "out", shape.slice(0, out.shape.length), fn === "argmin" || fn === "argmax" ? "int32" : dtype);
    const scalable = dtype !== "int32" && (fn === "sum" || fn === "dot" || fn === "squaredDistance");
    if (!scalable && (alpha !== 1 || beta !== 0)) check.fail("only sums of floats take alpha and beta");
  },

  gemm(op, check) {
    const { out, a, b } = op;
    const [m, n] = check.shapeOf(out, "out", 2);
    check.float(out.dtype);
    if (a.length === 0 || a.length !== b.length) check.fail(`it has ${a.length} taps in a and ${b.length} in b`);
    for (let tap = 0; tap < a.length; tap++) {
      const [, k] = check.shapeOf(a[tap], "a", 2);
      check.view(a[tap], "a", [m, k]);
      check.view(b[tap], "b", op.packed ? packedShape([k, n], out.dtype) : [k, n]);
      if (op.packed && !isContiguous({ ...b[tap], shape: b[tap].shape.with(0, Math.min(n, 1)) })) {
        check.fail("the panels of b are not contiguous");
      }
    }
    check.contiguous(op.bias, "bias", [n]);
    check.contiguous(op.scale, "scale", [n]);
    check.contiguous(op.offset, "offset", [n]);
    if (op.residual) check.view(op.residual, "residual", [m, n]);
  },

  pack({ out, source }, check) {
    check.float(source.dtype);
    check.contiguous(out, "out", packedShape(check.shapeOf(source, "source", 2), source.dtype), source.dtype);
  },

  softmax({ out, input }, check) {
    check.float(out.dtype);
    check.view(input, "input", check.shapeOf(out, "out", 2));
  },

  copyRows({ out, source, indexes }, check) {
    const [rows, cols] = check.shapeOf(out, "out", 2);
    check.view(source, "source", [check.shapeOf(source, "source", 2)[0], cols]);
    check.contiguous(indexes, "indexes", [rows], "int32");
  },

  addRowsMulti({ out, sources, starts, entries, alpha, beta }, check) {
    const [rows, cols] = check.shapeOf(out, "out", 2);
    for (const source of sources) check.view(source, "a source", [check.shapeOf(source, "a source", 2)[0], cols]);
    check.contiguous(starts, "starts", [rows + 1], "int32");
    check.contiguous(entries, "entries", [check.shapeOf(entries, "entries", 2)[0], 2], "int32");
    if (out.dtype === "int32" && !(Number.isInteger(alpha) && Number.isInteger(beta))) {
      check.fail("on int32, alpha and beta must be integers");
    }
  },

  lstm: cellRules,
  lstmGradient: cellRules,

  uniform({ out, state }, check) {
    check.contiguous(out, "out", out.shape, "float32");
    check.contiguous(state, "state", [2], "int32");
  },

  powerSpectrum({ out, frames, twiddles }, check) {
    const [rows, n] = check.shapeOf(frames, "frames", 2);
    if (n < 16 || !Number.isInteger(Math.log2(n))) check.fail(`the frame length ${n} is not a power of two from 16`);
    check.denseRows(frames, "frames", rows, n);
    check.denseRows(out, "out", rows, n / 2 + 1);
    check.contiguous(twiddles, "twiddles", [2, n]);
  },
};
