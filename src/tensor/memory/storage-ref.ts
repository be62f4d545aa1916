/**
 * Ownership of memory. A `Storage` is one allocation. Each tensor holds a `StorageRef` to one, either as an owner,
 * whose `dispose` frees it, or as a view. Nothing else refers to a storage, so the finalizer frees it once all its
 * refs are unreachable.
 */

import { describe } from "../../base/describe.js";
import { ArgumentError, DisposedError, UnsupportedError } from "../../base/errors.js";
import { formatShape } from "../../base/layout.js";
import { repeatsElements } from "../../ops/overlap.js";
import { SlotBlock } from "../../ops/plan/slot.js";
import type { View } from "../../ops/view.js";
import type { Device, Recording, Storage } from "./device.js";

/** The property that holds the ref of a tensor, packed matrix or triangle matrix. Users cannot reach it. */
export const REF = Symbol("ref");

export function refOf(value: unknown): StorageRef | undefined {
  return (value as { [REF]?: StorageRef } | null | undefined)?.[REF];
}

export function cannotReplay(call: string): UnsupportedError {
  return new UnsupportedError(
    `A traced function cannot ${call} its arguments or the tensors that it closes over, since only its arithmetic is ` +
      "repeated. Write into them with copyFrom or out",
  );
}

export class StorageRef {
  readonly device: Device;
  readonly kind: "tensor" | "packed matrix" | "triangle matrix";
  /** The trace in which it was made, and with which it ends. */
  readonly #recording: Recording | undefined;
  /** Whether it outlives every scope. */
  kept = false;
  #storage: Storage;
  #view: View;
  #owns: boolean;
  #disposed = false;
  #knownWritable = false;
  /** Storage from before a `resize`, which views still use. Weak, so that the finalizer can free it when they are gone. */
  #retired: WeakRef<Storage>[] | undefined;

  constructor(device: Device, storage: Storage, view: View, owns: boolean, kind: StorageRef["kind"] = "tensor") {
    this.device = device;
    this.kind = kind;
    this.#recording = device.recording;
    this.#storage = storage;
    this.#view = view;
    this.#owns = owns;
    if (owns) storage.owners++;
    else storage.views++;
    device.scope?.add(this);
  }

  get disposed(): boolean {
    return this.#disposed || this.#storage.freed || this.device.disposed;
  }

  get owns(): boolean {
    return this.#owns;
  }

  /** The view, even after disposal. Use only its shape, strides and dtype. */
  get layout(): View {
    return this.#isCaptured && !this.disposed ? this.view : this.#view;
  }

  /** Whether a function that is being traced has it from outside. */
  get #isCaptured(): boolean {
    return this.device.recording !== undefined && this.device.recording !== this.#recording;
  }

  get view(): View {
    const { recording } = this.device;
    if (!this.disposed) return recording && this.#isCaptured ? recording.capture(this, this.#view) : this.#view;
    if (this.#recording && this.#recording !== recording) {
      throw new DisposedError(
        `A ${this.kind} of shape ${formatShape(this.#view.shape)} was made while a function was traced, and has no ` +
          "values outside it. Return it from the function, or make it beforehand and write into it",
      );
    }
    const culprit = this.#disposed ? "it" : this.device.disposed ? "its engine" : "the tensor that it is a view of";
    const { shape } = this.#view;
    throw new DisposedError(`A ${this.kind} of shape ${formatShape(shape)} was used after ${culprit} was disposed`);
  }

  writableView(call: string): View {
    const { view } = this;
    this.#knownWritable ||= !repeatsElements(view);
    if (this.#knownWritable) return view;
    throw new ArgumentError(
      `${call}: cannot write to this view of shape ${formatShape(view.shape)}, because it repeats elements, ` +
        "as views from expand and unfold may. Write to a clone() of it",
    );
  }

  /** The view of an owner, for the calls that only an owner can take. */
  ownedView(call: string): View {
    const { view } = this;
    if (this.#isCaptured || view.block instanceof SlotBlock) throw cannotReplay(call);
    if (!this.#owns) throw new ArgumentError(`${call} needs a tensor that owns its storage, not a view: clone() it`);
    return view;
  }

  /** Another view of the same storage. */
  derive(view: View): StorageRef {
    return new StorageRef(this.device, this.#storage, view, false);
  }

  /** Moves an owner to a newly allocated view. Earlier views keep the storage that they had. */
  rebind(view: View): void {
    const old = this.#storage;
    if (old.views === 0 || old.owners > 1) this.#release(old);
    else {
      old.retired = true;
      this.#retired = [...(this.#retired ?? []).filter((ref) => ref.deref()?.freed === false), new WeakRef(old)];
    }
    this.#storage = this.device.track(view.block);
    this.#storage.owners++;
    this.#view = view;
  }

  /** Exchanges what two owners hold. */
  swap(other: StorageRef): void {
    this.ownedView("swap");
    other.ownedView("swap");
    [this.#storage, other.#storage] = [other.#storage, this.#storage];
    [this.#view, other.#view] = [other.#view, this.#view];
    this.#knownWritable = other.#knownWritable = false;
  }

  /** The storages that `dispose` would release. */
  owned(): Storage[] {
    if (!this.#owns) return [];
    return [this.#storage, ...(this.#retired ?? []).flatMap((ref) => ref.deref() ?? [])];
  }

  /** Makes this view an owner if its storage is in `orphans`, whose owners a scope is about to dispose. */
  inherit(orphans: ReadonlySet<Storage>): void {
    const storage = this.#storage;
    if (this.#owns || this.disposed || !orphans.has(storage)) return;
    this.#owns = true;
    storage.views--;
    storage.owners++;
    storage.retired = false;
  }

  dispose(): void {
    if (this.#disposed) return;
    if (this.#isCaptured && !this.disposed) throw cannotReplay("dispose");
    this.#disposed = true;
    this.device.scope?.delete(this);
    const storage = this.#storage;
    if (!this.#owns) {
      if (--storage.views === 0 && storage.retired) this.device.free(storage);
    } else if (!this.#retired) this.#release(storage);
    else for (const owned of this.owned()) this.#release(owned);
  }

  #release(storage: Storage): void {
    if (--storage.owners === 0) this.device.free(storage);
  }
}

/** Makes the owner of newly allocated memory. */
export function own(device: Device, view: View, kind?: StorageRef["kind"]): StorageRef {
  return new StorageRef(device, device.track(view.block), view, true, kind);
}

/** The ref of an argument, which must be of `kind` and belong to `device`. `what` names the call, for the message. */
export function checkRef(
  device: Device,
  what: string,
  value: unknown,
  kind: StorageRef["kind"] = "tensor",
): StorageRef {
  const ref = refOf(value);
  if (ref?.kind !== kind) throw new ArgumentError(`${what} needs a ${kind}, not ${describe(value)}`);
  if (ref.device === device) return ref;
  throw new ArgumentError(`${what} was given a ${kind} of another engine. Bring tensors over with toEngine(engine)`);
}

/** The view of an argument, which must be a live tensor of `device`. */
export function checkTensor(device: Device, what: string, value: unknown): View {
  return checkRef(device, what, value).view;
}
