/** Runs a function on stand-ins, to learn its ops. Traces nest: an inner one sees the outer's tensors as captured. */

import { ArgumentError, UnsupportedError } from "../../base/errors.js";
import type { Program } from "../../ops/op.js";
import type { View } from "../../ops/view.js";
import { type Device, Storage } from "../memory/device.js";
import type { Resource } from "../memory/resource.js";
import { runScope } from "../memory/scope.js";
import { cannotReplay, checkRef, REF, StorageRef } from "../memory/storage-ref.js";
import { type Input, Recorder } from "./recorder.js";
import { builderOf, Flattened, sameItems, wrapLike } from "./tree.js";

/** A tensor that the function returned. */
export interface Result {
  /** Of a scratch block or a slot. */
  readonly view: View;
  readonly like: Resource;
  readonly owns: boolean;
  /** The index of the input that it is, or −1. */
  readonly input: number;
}

/** It refers to no memory: every block is scratch, a constant, a check or the slot of an input. */
export interface Trace {
  readonly program: Program;
  /** The arguments come first, in the order of `Flattened`. */
  readonly inputs: readonly Input[];
  readonly results: readonly Result[];
  /** Puts a tensor for each of the results where the function had put it. */
  readonly build: (results: readonly Resource[]) => unknown;
}

/** The view of any kind of tensor, which must be alive and belong to `device`. */
export function liveView(device: Device, tensor: Resource): View {
  const ref = tensor[REF];
  return (ref.device === device ? ref : checkRef(device, "A traced function", tensor, ref.kind)).view;
}

export function trace(device: Device, fn: (...args: never[]) => unknown, args: readonly unknown[]): Trace {
  const { tensors } = new Flattened(args, "arguments");
  const views = tensors.map((tensor) => liveView(device, tensor));
  const { recording, scope } = device;
  const recorder = new Recorder(device.backend);
  const made = new Set<StorageRef>();
  device.recording = recorder;
  device.scope = made;
  try {
    const standIns = tensors.map((tensor, i) => {
      const view = recorder.addInput(views[i]);
      return wrapLike(tensor, new StorageRef(device, new Storage(view.block), view, false, tensor[REF].kind));
    });
    const returned = runScope(device, () => callUnchanged(fn, builderOf(args)(standIns) as never[]));
    if (standIns.some((standIn) => standIn.isDisposed)) throw cannotReplay("dispose");
    const results = new Flattened(returned, "results").tensors.map((like): Result => {
      const view = liveView(device, like);
      const input = recorder.inputs.findIndex(({ captured }, i) => captured === like[REF] || standIns[i] === like);
      return { view, like, owns: like[REF].owns, input };
    });
    return { program: recorder.builder.program, inputs: recorder.inputs, results, build: builderOf(returned) };
  } finally {
    // None has any memory, so even one that the function has kept must end here.
    for (const ref of made) ref.dispose();
    device.recording = recording;
    device.scope = scope;
  }
}

/** The function gets copies of its arguments' containers, so a change to one would be lost. */
function callUnchanged(fn: (...args: never[]) => unknown, args: never[]): unknown {
  const before = new Flattened(args, "arguments");
  const returned = fn(...args);
  if (returned instanceof Promise) {
    returned.catch(() => {});
    throw new ArgumentError("A traced function must be synchronous. Return its tensors, and await outside it");
  }
  const after = new Flattened(args, "arguments");
  if ((["structure", "values", "tensors"] as const).every((part) => sameItems(before[part], after[part]))) {
    return returned;
  }
  throw new UnsupportedError(
    "A traced function cannot change the arrays and objects that it is given, since only its arithmetic is repeated. " +
      "Return the new tensors, or write into the old ones with copyFrom or out",
  );
}
