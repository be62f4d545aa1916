import { HEADER_BYTES } from "../src/backend/wasm/protocol";

/** The header of a command. src/backend/wasm/commands.ts writes it, and explains it. */
@unmanaged
export class Command {
  kernel: i32;
  bytes: u32;
  items: i32;
  grain: i32;

  @inline get parameters(): usize {
    return changetype<usize>(this) + HEADER_BYTES;
  }
}
