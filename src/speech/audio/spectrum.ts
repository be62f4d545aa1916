import { useFft } from "../../extensions/fft.js";
import { orderOf, rootsOf } from "../../ops/fourier.js";
import type { RowMap, Workspace } from "./workspace.js";

/** The squared magnitudes of bins 0 … size/2, for frames of an even `size`. */
export function powerSpectrum(workspace: Workspace, size: number): RowMap {
  useFft();
  const roots = workspace.constant(new Float32Array(rootsOf(size)), [size, 2]);
  const order = workspace.allocate([size / 2], "int32");
  workspace.write(order, orderOf(size / 2));
  return (builder, out, frames) => {
    builder.emit({ kind: "fft", out, re: frames, roots, order });
    return out;
  };
}
