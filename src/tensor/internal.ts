/** What the layers built on tensors need, and users do not. */

import type { Backend } from "../backend/backend.js";
import { describe } from "../base/describe.js";
import { ArgumentError } from "../base/errors.js";
import type { View } from "../ops/view.js";
import { Engine } from "./engine.js";
import type { Device } from "./memory/device.js";
import { checkTensor } from "./memory/storage-ref.js";
import type { Tensor } from "./tensor.js";

export function deviceOf(engine: Engine): Device {
  if (engine instanceof Engine) return engine.device;
  throw new ArgumentError(`Expected an engine from \`await createEngine()\`, not ${describe(engine)}`);
}

/** Throws `DisposedError` once the engine has been disposed. */
export function backendOf(engine: Engine): Backend {
  return deviceOf(engine).backend;
}

/** Throws unless `tensor` is a live tensor of `engine`. `what` names the caller or its argument, for the message. */
export function viewOf(tensor: Tensor, engine: Engine, what = "This call"): View {
  return checkTensor(deviceOf(engine), what, tensor);
}
