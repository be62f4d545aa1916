import { axesOf, coalesce, inMemoryOrder, stridesOf } from "../../../ops/axes.js";
import type { MapOp } from "../../../ops/defs/map.js";
import type { ReduceOp } from "../../../ops/defs/reduce.js";
import { reducedView } from "../../../ops/defs/reduce.js";
import { linearize } from "../../../ops/expression.js";
import { elementsOf } from "../../../ops/reference/host-block.js";
import { evaluateLine, forEachLine, forEachPosition } from "../../../ops/reference/lines.js";
import { createReducer } from "../../../ops/reference/reducers.js";

export function map(op: MapOp): void {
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
}

export function reduce(op: ReduceOp): void {
  const { fn, out, alpha, beta } = op;
  const { shape, dtype } = reducedView(op);
  const code = linearize(op.inputs);
  const [a, b = a] = code.results;
  const operands = [...code.leaves, out];
  const strides = operands.map(stridesOf);
  const offsets = operands.map((operand) => (typeof operand === "number" ? 0 : operand.offset));
  const reduced = coalesce(axesOf(shape, strides, out.shape.length));
  const line = reduced.pop() ?? { length: 1, strides: operands.map(() => 0) };
  const data = elementsOf(out);
  forEachPosition(axesOf(shape, strides, 0, out.shape.length), offsets, () => {
    const reducer = createReducer(fn, dtype);
    forEachLine(reduced, line, offsets, (n) => {
      const registers = evaluateLine(code, dtype, offsets, line, n);
      reducer.add(n, registers[a], registers[b]);
    });
    const [at, result] = [offsets[code.leaves.length], alpha * reducer.result()];
    data[at] = beta === 0 ? result : result + beta * data[at];
  });
}
