/** `engine.compile`: keeps a plan for each kind of call, and decides when to trace another. */

import { checkInteger, checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { finalizer, OwnedMemory } from "../memory/owned.js";
import { runScope } from "../memory/scope.js";
import { liveView, trace } from "./trace.js";
import { laidOutAlike, TracedPlan } from "./traced-plan.js";
import { Flattened, sameItems } from "./tree.js";

/** The options of `engine.compile`. */
export interface CompileOptions {
  /** How many programs are kept, 32 by default. The one that was used longest ago makes room. */
  readonly maxPrograms?: number;
}

/** A function from `engine.compile`. It belongs to no scope. */
export interface CompiledFunction<Args extends unknown[], Result> extends Disposable {
  (...args: Args): Result;
  /** Frees its programs and working memory. Calling it again does nothing. */
  dispose(): void;
}

/**
 * A plain value is part of the program, so one that changes at each call would be compiled for ever. Once this many
 * programs differ only in such values, a call with new ones runs uncompiled, until they have come this many times.
 */
const PATIENCE = 4;

/** What a program is specific to, besides the tensors that the function closes over. */
interface Signature {
  readonly structure: readonly unknown[];
  readonly values: readonly unknown[];
  readonly views: readonly View[];
}

function sameTensors(a: Signature, b: Signature): boolean {
  if (!sameItems(a.structure, b.structure)) return false;
  for (let i = 0; i < a.views.length; i++) if (!laidOutAlike(a.views[i], b.views[i])) return false;
  return true;
}

function sameSignature(a: Signature, b: Signature): boolean {
  return sameItems(a.values, b.values) && sameTensors(a, b);
}

export function compile<Args extends unknown[], Result>(
  device: Device,
  fn: (...args: Args) => Result,
  options?: CompileOptions,
): CompiledFunction<Args, Result> {
  if (typeof fn !== "function") throw new ArgumentError(`compile needs a function, not ${describe(fn)}`);
  const { maxPrograms = 32 } = checkOptions("compile", options, ["maxPrograms"]);
  checkInteger("compile: maxPrograms", maxPrograms, 1);
  const memory = new OwnedMemory(device, "compiled function");
  /** In both, the latest comes first. */
  const programs: { signature: Signature; plan: TracedPlan }[] = [];
  const uncompiled: Signature[] = [];

  const isWorthCompiling = (call: Signature): boolean => {
    const others = programs.filter(({ signature }) => sameTensors(signature, call));
    if (others.length < Math.min(PATIENCE, maxPrograms)) return true;
    uncompiled.unshift(call);
    uncompiled.splice(PATIENCE * maxPrograms);
    return uncompiled.filter((earlier) => sameSignature(earlier, call)).length >= PATIENCE;
  };

  const compiled = (...args: Args): Result => {
    // Inside another trace, its ops join that one's.
    if (device.recording && !memory.disposed) return runScope(device, () => fn(...args));
    memory.checkAlive();
    const { structure, values, tensors } = new Flattened(args, "arguments");
    const call = { structure, values, views: tensors.map((tensor) => liveView(device, tensor)) };
    for (let i = 0; i < programs.length; i++) {
      const { signature, plan } = programs[i];
      const bindings = sameSignature(signature, call) && plan.bind(call.views);
      if (!bindings) continue;
      if (i > 0) programs.unshift(...programs.splice(i, 1));
      return plan.run(tensors, bindings) as Result;
    }
    if (!isWorthCompiling(call)) return runScope(device, () => fn(...args));
    const plan = new TracedPlan(device, memory, trace(device, fn as () => Result, args));
    programs.unshift({ signature: call, plan });
    for (const dropped of programs.splice(maxPrograms)) dropped.plan.dispose();
    return plan.run(tensors, plan.bind(call.views) as View[]) as Result;
  };

  const dispose = () => {
    memory.dispose();
    programs.length = uncompiled.length = 0;
  };
  finalizer.register(compiled, memory);
  return Object.assign(compiled, { dispose, [Symbol.dispose]: dispose });
}
