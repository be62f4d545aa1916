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
import { pairedGemm } from "./gemm/paired";
import { sevensGemm } from "./gemm/sevens";
import { lstm } from "./lstm";
import { mapContiguous, mapStrided } from "./map";
import { reduce, reduceJoin } from "./reduce";
import { addRowsMulti, copyRows } from "./rows";
import { softmax } from "./softmax";
import { powerSpectrum } from "./spectrum";
import { uniform } from "./uniform";

export function dispatch(command: Command, start: i32, end: i32, workspace: usize): void {
  const parameters = command.parameters;
  switch (command.kernel) {
    case Kernel.Gemm32:
      return gemm<f32>(parameters, start, end, workspace);
    case Kernel.Gemm64:
      return gemm<f64>(parameters, start, end, workspace);
    case Kernel.PairedGemm:
      return pairedGemm(parameters, start, end, workspace);
    case Kernel.SevensGemm:
      return sevensGemm(parameters, start, end, workspace);
    case Kernel.Pack32:
      return pack<f32>(parameters, start, end);
    case Kernel.Pack64:
      return pack<f64>(parameters, start, end);
    case Kernel.MapContiguous:
      return mapContiguous(parameters, start, end, workspace);
    case Kernel.MapStrided:
      return mapStrided(parameters, start, end, workspace);
    case Kernel.Reduce:
      return reduce(parameters, start, end, workspace);
    case Kernel.ReduceJoin:
      return reduceJoin(parameters, start, end, workspace);
    case Kernel.Softmax32:
      return softmax<f32>(parameters, start, end, workspace);
    case Kernel.Softmax64:
      return softmax<f64>(parameters, start, end, workspace);
    case Kernel.CopyRows32:
      return copyRows<u32>(parameters, start, end);
    case Kernel.CopyRows64:
      return copyRows<u64>(parameters, start, end);
    case Kernel.AddRows32:
      return addRowsMulti<f32>(parameters, start, end, workspace);
    case Kernel.AddRows64:
      return addRowsMulti<f64>(parameters, start, end, workspace);
    case Kernel.AddRowsInteger:
      return addRowsMulti<i32>(parameters, start, end, workspace);
    case Kernel.Lstm:
      return lstm(parameters, start, end);
    case Kernel.Uniform:
      return uniform(parameters, start, end);
    case Kernel.PowerSpectrum:
      return powerSpectrum(parameters, start, end, workspace);
    default:
      unreachable();
  }
}
