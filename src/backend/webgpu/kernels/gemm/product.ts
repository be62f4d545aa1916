/** What the kernels that multiply have in common. A thread keeps 4×4 blocks of sums in registers, a row to a vector. */

import { panelWidth } from "../../../../ops/packed.js";
import type { Fields, Kernel } from "../../kernel.js";
import { CARRY } from "../carry.js";
import { EPILOGUE, epilogueCode, type Tile } from "./epilogue.js";

export const PANEL = panelWidth("float32");

/** Each tile has a workgroup for each part of k. */
export const PARTS = { parts: "u32", partStride: "i32" } as const satisfies Fields;

const HEADER = {
  ...EPILOGUE,
  ...PARTS,
  taps: "u32",
  /** The columns of the first panel of `b` that belong to an earlier piece. */
  skipped: "i32",
} as const;

/** An unpacked `b` is read as panels too, which happen to lie side by side. */
const TAP = {
  k: "u32",
  a: "Operand",
  b: "Operand",
  panelStride: "i32",
  aBatchStride: "i32",
  bBatchStride: "i32",
} as const;

export interface ProductKernel extends Kernel<typeof HEADER, typeof TAP> {
  readonly tile: Tile;
}

export function productKernel(tile: Tile, code: Kernel["code"]): ProductKernel {
  return {
    name: `gemm ${tile.join("x")}`,
    header: HEADER,
    item: TAP,
    tile,
    code: (slots) => /* wgsl */ `
      ${epilogueCode(tile)} ${CARRY}

      fn tapOf(index: u32, product: i32) -> Item {
        var tap = items[index];
        tap.a.offset += product * tap.aBatchStride;
        tap.b.offset += product * tap.bBatchStride;
        return tap;
      }

      // Where four rows of a begin, and four columns of b.
      fn linesOfA(tap: Item, first: u32) -> vec4i { return four(first, DOWN, p.m) * tap.a.rowStride; }

      fn linesOfB(tap: Item, first: u32) -> vec4i {
        let j = vec4u(four(first, ACROSS, p.n) + p.skipped);
        return vec4i(j / ${PANEL}) * tap.panelStride + vec4i(j % ${PANEL}) * tap.b.columnStride;
      }

      struct Share { start: u32, end: u32 }

      // A part's range of k, in whole steps.
      fn shareOf(tap: Item, part: u32, step: u32) -> Share {
        let length = (tap.k + p.parts * step - 1) / (p.parts * step) * step;
        return Share(min(part * length, tap.k), min((part + 1) * length, tap.k));
      }

      fn addOuter(sums: mat4x4f, a: vec4f, b: vec4f) -> mat4x4f {
        return mat4x4f(fma(a.xxxx, b, sums[0]), fma(a.yyyy, b, sums[1]), fma(a.zzzz, b, sums[2]), fma(a.wwww, b, sums[3]));
      }

      fn carryBlock(high: ptr<function, mat4x4f>, low: ptr<function, mat4x4f>) {
        ${[0, 1, 2, 3].map((i) => `let row${i} = carry((*high)[${i}], (*low)[${i}]);`).join(" ")}
        *high = mat4x4f(row0.high, row1.high, row2.high, row3.high);
        *low = mat4x4f(row0.low, row1.low, row2.low, row3.low);
      }

      ${code(slots)}`,
  };
}
