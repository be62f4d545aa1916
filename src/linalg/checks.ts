import { ShapeError, UnsupportedError } from "../base/errors.js";
import { formatShape, type Shape } from "../base/layout.js";
import type { Device } from "../tensor/memory/device.js";

export function requireFactorizations(call: string, device: Device): void {
  if (device.backend.info.backend !== "webgpu") return;
  throw new UnsupportedError(
    `${call}: the webgpu backend has no factorisations. Bring the tensor to a wasm engine with toEngine`,
  );
}

/** The rows and columns of a matrix, or of each in a batch. */
export function checkMatrices(call: string, shape: Shape, isSquare = false): Shape {
  const sides = shape.slice(-2);
  if (sides.length === 2 && (!isSquare || sides[0] === sides[1])) return sides;
  throw new ShapeError(
    `${call} needs a ${isSquare ? "square " : ""}matrix, or a batch of them, not shape ${formatShape(shape)}`,
  );
}

/** The right-hand sides of a·x = b are one vector, or else matrices. */
export function checkRightSide(call: string, a: Shape, b: Shape): void {
  if (b.at(b.length === 1 ? -1 : -2) === a.at(-2)) return;
  const hint = b.at(-1) === a.at(-2) ? ". For a batch of vectors, pass b.unsqueeze(-1)" : "";
  throw new ShapeError(
    `${call}: a has shape ${formatShape(a)}, so b needs ${a.at(-2)} rows, not shape ${formatShape(b)}${hint}`,
  );
}
