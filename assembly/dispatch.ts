/**
 * To add an op:
 *
 * 1. Name its kernel in `Kernel`, in src/backend/wasm/protocol.ts.
 * 2. Write its encoder in src/backend/wasm/encoders/, and list it in table.ts there. The encoder cuts
 *    the work into items, such as rows, and writes the parameters.
 * 3. Write the kernel, which reads the parameters as an `@unmanaged` class with the same fields in the
 *    same order, and give it a case below. `pack` is a small example.
 *
 * A kernel computes items `start` to `end`, of which there is at least one. Threads take ranges of any
 * length in any order, so no result may depend on where a range ends, and no two items may write one element.
 * A kernel may read, but not write, up to 64 bytes past any element. It does not allocate, and has no
 * static data or mutable globals. Addresses are `usize`, and strides are `isize`, in bytes.
 *
 * An engine optimises a function between calls, never during one, so a long inner loop belongs in a
 * function of its own that is called many times.
 */

import { Kernel } from "../src/backend/wasm/protocol";
import { Command } from "./command";
import { gemm } from "./gemm/gemm";
import { pack } from "./gemm/pack";

export function dispatch(command: Command, start: i32, end: i32, workspace: usize): void {
  const parameters = command.parameters;
  switch (command.kernel) {
    case Kernel.Gemm32:
      return gemm<f32>(parameters, start, end, workspace);
    case Kernel.Gemm64:
      return gemm<f64>(parameters, start, end, workspace);
    case Kernel.Pack32:
      return pack<f32>(parameters, start, end);
    case Kernel.Pack64:
      return pack<f64>(parameters, start, end);
    default:
      unreachable();
  }
}
