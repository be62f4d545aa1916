import { describe } from "../base/describe.js";
import { ArgumentError, UnsupportedError } from "../base/errors.js";

/** How weights are held and multiplied by. "int8" takes a quarter of the memory, is faster, and errs by about 1.5% a product. */
export type Precision = "float32" | "int8";

/** As in `engine.info`. */
interface Computing {
  readonly backend: string;
}

export function hasInt8({ backend }: Computing): boolean {
  return backend !== "webgpu";
}

/** Checks the option, and that the engine, if there is one, can do as it says. */
export function checkPrecision(call: string, value: unknown, engine?: Computing): Precision | undefined {
  if (value !== undefined && value !== "float32" && value !== "int8") {
    throw new ArgumentError(`${call}: precision must be "float32" or "int8", not ${describe(value)}`);
  }
  if (value === "int8" && engine && !hasInt8(engine)) {
    throw new UnsupportedError(`${call}: the webgpu backend has no int8 products. Use float32, or the wasm backend`);
  }
  return value;
}
