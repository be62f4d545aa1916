import { formatShape, isContiguous } from "../base/layout.js";
import type { Op, Program } from "./op.js";
import { OP_TABLE } from "./table.js";
import type { Block, View } from "./view.js";

const DTYPE_NAMES = { float32: "f32", float64: "f64", int32: "i32" } as const;

/** Settings that change nothing at these values, and so are not printed. */
const NEUTRAL: Readonly<Record<string, number>> = { alpha: 1, beta: 0, residualScale: 1 };

/** The op's kind, with its function if it has one: "gemm", "map.add". */
export function opName(op: Op): string {
  return "fn" in op ? `${op.kind}.${op.fn}` : op.kind;
}

/**
 * One line for each op. A view is its block (numbered in order of appearance), any offset, its dtype and
 * shape, and its strides unless it is contiguous:
 *
 *     0: b0:f32[2, 3] = map.add inputs=(b1+4:f32[2, 3]/[0, 1], 1)
 */
export function formatProgram(program: Program): string {
  const numbers = new Map<Block, number>();

  function formatView(view: View): string {
    if (!numbers.has(view.block)) numbers.set(view.block, numbers.size);
    const offset = view.offset === 0 ? "" : `+${view.offset}`;
    const strides = isContiguous(view) ? "" : `/${formatShape(view.strides)}`;
    return `b${numbers.get(view.block)}${offset}:${DTYPE_NAMES[view.dtype]}${formatShape(view.shape)}${strides}`;
  }

  function formatOperand(operand: View | number | readonly (View | number)[]): string {
    if (typeof operand === "number") return String(operand);
    return "block" in operand ? formatView(operand) : `(${operand.map(formatOperand).join(", ")})`;
  }

  function formatOp(op: Op, index: number): string {
    const operands = [`${index}: ${formatView(op.out)} = ${opName(op)}`];
    const settings: string[] = [];
    for (const [name, value] of Object.entries(op)) {
      if (name === "out" || value === undefined) continue;
      if (name in OP_TABLE[op.kind].operands) operands.push(`${name}=${formatOperand(value)}`);
      else if (value === true) settings.push(name);
      else if (typeof value === "number" && value !== NEUTRAL[name]) settings.push(`${name}=${value}`);
    }
    return [...operands, ...settings].join(" ");
  }

  return program.map(formatOp).join("\n");
}
