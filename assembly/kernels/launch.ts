/** A launch's header, and the fields of the generated structs, as src/backend/wasm/launches.ts writes them. */

import { HEADER_BYTES } from "../../src/backend/wasm/protocol";
import { Matrix } from "./common/copy";

@unmanaged
export class Launch {
  kernel: i32;
  bytes: u32;
  items: i32;
  grain: i32;

  @inline get parameters(): usize {
    return changetype<usize>(this) + HEADER_BYTES;
  }
}

/** An operand. If it is absent, its address is 0 and its other fields mean nothing. */
@unmanaged
export class View extends Matrix {
  rows: i32;
  columns: i32;

  @inline hasRow(index: u32): bool {
    return index < <u32>this.rows;
  }
}

/** A leaf of an expression: the address of a view, or 0 and a number. */
@unmanaged
export class Leaf {
  address: usize;

  @inline get value(): f64 {
    return load<f64>(changetype<usize>(this), 4);
  }
}
