import { ShapeError } from "../base/errors.js";
import { formatShape, sameNumbers } from "../base/layout.js";
import { checkOperands } from "../tensor/operands.js";
import type { Tensor } from "../tensor/tensor.js";

/** A complex tensor, as two of one shape. */
export interface Complex {
  /** The real parts. */
  readonly re: Tensor;
  /** The imaginary parts. */
  readonly im: Tensor;
}

/** The one part of a real tensor, or the two of a complex one. */
export function checkParts(call: string, input: Tensor | Complex): Tensor[] {
  const parts = "re" in Object(input) ? [(input as Complex).re, (input as Complex).im] : [input as Tensor];
  checkOperands(call, ...parts);
  const [re, im = re] = parts.map(({ shape }) => shape);
  if (sameNumbers(re, im)) return parts;
  throw new ShapeError(`${call}: re has shape ${formatShape(re)}, but im has ${formatShape(im)}`);
}
