/**
 * A search's own grammar, which lies over the model's language model: a path may be in either, and arcs may lead from
 * one to the other. src/speech/search/overlay.ts lays it out.
 */

import { Grammar } from "./grammar";

@unmanaged
export class Overlay extends Grammar {
  /** Tells its states from those of other overlays in the cache. It is not 0. */
  serial: u32;
  /** The state of the model's grammar that has an epsilon arc to state 0 of this one, or -1. */
  entry: i32;
}

/** That of the search at work, or 0. */
export let overlay = changetype<Overlay>(0);
export let overlaySerial: u32 = 0;
export let overlayEntry: i32 = -1;

@inline
export function hasOverlay(): bool {
  return overlaySerial != 0;
}

export function selectOverlay(selected: Overlay): void {
  const isNone = changetype<usize>(selected) == 0;
  overlay = selected;
  overlaySerial = isNone ? 0 : selected.serial;
  overlayEntry = isNone ? -1 : selected.entry;
}
