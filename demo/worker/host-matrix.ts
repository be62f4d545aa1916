import type { Tensor } from "stridewise";
import type { HostMatrix } from "stridewise/io";

/** A float32 matrix, or a vector as one row, in a form that can be sent to the page. */
export async function toHostMatrix(tensor: Tensor): Promise<HostMatrix> {
  const [rows, cols] = [1, ...tensor.shape].slice(-2);
  return { rows, cols, data: (await tensor.read()) as Float32Array };
}
