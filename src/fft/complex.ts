import { ShapeError } from "../base/errors.js";
import { formatShape, sameNumbers } from "../base/layout.js";
import { FloatCall } from "../tensor/float-call.js";
import type { Tensor } from "../tensor/tensor.js";

/** A complex tensor, as two of one shape. */
export interface Complex {
  /** The real parts. */
  readonly re: Tensor;
  /** The imaginary parts. */
  readonly im: Tensor;
}

/** A call on a real or a complex tensor, and the views of its one or two parts. */
export function begin(name: string, input: Tensor | Complex) {
  const tensors = "re" in Object(input) ? [(input as Complex).re, (input as Complex).im] : [input];
  const call = new FloatCall(name, tensors);
  const parts = tensors.map((tensor) => call.viewOf(tensor));
  const [re, im = re] = parts.map(({ shape }) => shape);
  if (!sameNumbers(re, im))
    throw new ShapeError(`${name}: re has shape ${formatShape(re)}, but im has ${formatShape(im)}`);
  return { call, parts };
}
