import { describe } from "../../base/describe.js";
import { ArgumentError, UnsupportedError } from "../../base/errors.js";
import type { Device } from "./device.js";
import { refOf, type StorageRef } from "./storage-ref.js";

/** The refs within `root`, at any depth of arrays, maps, sets and enumerable properties. */
function refsIn(root: unknown): Set<StorageRef> {
  const refs = new Set<StorageRef>();
  // A set's iterator reaches what is added on the way, so this is both the queue and the guard against cycles.
  const values = new Set([root]);
  for (const value of values) {
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) continue;
    const ref = refOf(value);
    if (ref) refs.add(ref);
    else {
      const children = value instanceof Map || value instanceof Set ? value : Object.values(value);
      for (const child of children) if (typeof child === "object") values.add(child);
    }
  }
  return refs;
}

function asyncRefusal(): ArgumentError {
  return new ArgumentError(
    "scope cannot follow an async callback or a promise. Return the tensors from the scope, and await outside it",
  );
}

export function keep(device: Device, value: unknown): void {
  if (device.recording) throw new UnsupportedError("A traced function cannot keep a tensor. Return it instead");
  const refs = refsIn(value);
  if (typeof value !== "object" || value === null || value instanceof Promise) {
    throw new ArgumentError(`keep needs a tensor, or an array or object of them, not ${describe(value)}`);
  }
  for (const ref of refs)
    if (ref.device !== device) throw new ArgumentError(`keep was given a ${ref.kind} of another engine`);
  for (const ref of refs) ref.kept = true;
}

/** Runs `callback`, then disposes what it made and neither returned nor kept. */
export function runScope<Result>(device: Device, callback: () => Result): Result {
  if (typeof callback !== "function") throw new ArgumentError(`scope needs a function, not ${describe(callback)}`);
  if (Object.prototype.toString.call(callback).startsWith("[object Async")) throw asyncRefusal();
  const outer = device.scope;
  const made = new Set<StorageRef>();
  device.scope = made;
  let survivors = new Set<StorageRef>();
  try {
    const result = callback();
    if (typeof (result as Partial<PromiseLike<unknown>> | undefined)?.then === "function") throw asyncRefusal();
    survivors = refsIn(result);
    return result;
  } finally {
    device.scope = outer;
    for (const ref of made) if (ref.kept) survivors.add(ref);
    for (const ref of survivors) if (made.delete(ref)) outer?.add(ref);
    const orphans = new Set([...made].flatMap((ref) => (ref.disposed ? [] : ref.owned())));
    for (const ref of survivors) ref.inherit(orphans);
    for (const ref of made) ref.dispose();
  }
}
