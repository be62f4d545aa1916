import { axesOf, coalesce, inMemoryOrder, stridesOf } from "../axes.js";
import { ALL_DTYPES, type OpDefinition } from "../definition.js";
import { type Application, fitsOneOp, isApplication, linearize } from "../expression.js";
import { elementsOf } from "../reference/host-block.js";
import { evaluateLine, forEachLine } from "../reference/lines.js";
import type { View } from "../view.js";

/** out = fn(inputs), element by element. Its views have the shape of `out`, and any of them may be `out` itself. */
export interface MapOp extends Application {
  readonly kind: "map";
  readonly out: View;
  /** No gradient passes through it. */
  readonly stopsGradient?: true;
}

/** The dtype of the op's leaves. Only a copy of a view may convert. */
export function inputDTypeOf({ fn, out, inputs }: Omit<MapOp, "kind">): View["dtype"] {
  const first = inputs[0];
  return fn === "copy" && typeof first === "object" && !isApplication(first) ? first.dtype : out.dtype;
}

export function isCopy({ fn, inputs }: Application): boolean {
  return fn === "copy" && !isApplication(inputs[0]);
}

export const map: OpDefinition<MapOp> = {
  operands: { out: "write", inputs: "read" },
  dtypes: ALL_DTYPES,
  inPlace: true,

  check(op, check) {
    if (op.out.dtype === "uint8" && !isCopy(op)) check.fail("only a copy is defined on uint8");
    check.expression(op, op.out.shape, inputDTypeOf(op));
    if (op.inputs.some(isApplication) && !fitsOneOp([op])) check.fail("its expression is too large");
  },

  reference(op) {
    const { out } = op;
    const code = linearize([op]);
    const operands = [...code.leaves, out];
    const target = code.leaves.length;
    const offsets = operands.map((operand) => (typeof operand === "number" ? 0 : operand.offset));
    const outer = coalesce(inMemoryOrder(axesOf(out.shape, operands.map(stridesOf)), target));
    const line = outer.pop() ?? { length: 1, strides: operands.map(() => 1) };
    const data = elementsOf(out);
    const stride = line.strides[target];
    forEachLine(outer, line, offsets, (n) => {
      const start = offsets[target];
      const inPlace = stride === 1 ? data.subarray(start, start + n) : undefined;
      const result = evaluateLine(code, out.dtype, offsets, line, n, inPlace)[code.results[0]];
      if (!inPlace) for (let i = 0; i < n; i++) data[start + i * stride] = result[i];
    });
  },

  derivative(op, back) {
    const [g, dtype] = [back.of(op.out), inputDTypeOf(op)];
    back.add(op, dtype === g.dtype ? g : back.like({ ...g, dtype }, g), op.out);
  },
};
