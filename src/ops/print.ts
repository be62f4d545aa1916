import { formatShape, isContiguous } from "../base/layout.js";
import type { Op, Program } from "./op.js";
import { type Part, rolesOf } from "./operands.js";
import type { Block, View } from "./view.js";

const DTYPE_NAMES = { float32: "f32", float64: "f64", int32: "i32", uint8: "u8" } as const;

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

  function formatPart(part: Part): string {
    if (typeof part === "number") return String(part);
    if ("block" in part) return formatView(part);
    if ("data" in part) return `packed${formatShape(part.shape)}(${formatView(part.data)})`;
    return "fn" in part ? part.fn + formatPart(part.inputs) : `(${part.map(formatPart).join(", ")})`;
  }

  function formatOp(op: Op, index: number): string {
    const roles = rolesOf(op);
    const outputs = [formatView(op.out)];
    const inputs: string[] = [];
    const settings: string[] = [];
    for (const [name, value] of Object.entries(op)) {
      if (name === "out" || value === undefined) continue;
      if (name in roles) (roles[name] === "write" ? outputs : inputs).push(`${name}=${formatPart(value)}`);
      else if (value === true) settings.push(name);
      else if (typeof value === "number" && value !== NEUTRAL[name]) settings.push(`${name}=${value}`);
    }
    return [`${index}: ${outputs.join(", ")} = ${opName(op)}`, ...inputs, ...settings].join(" ");
  }

  return program.map(formatOp).join("\n");
}
