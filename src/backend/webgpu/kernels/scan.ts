import { narrow } from "../../../base/layout.js";
import type { ScanOp } from "../../../ops/defs/scan.js";
import type { View } from "../../../ops/view.js";
import type { Dispatcher } from "../dispatcher.js";
import { mapInto } from "./map.js";

/** Brent and Kung's scan, as maps: each odd column takes in the one before, those are scanned, and the even ones follow. */
export function scan({ out, input, multiplies }: ScanOp, dispatcher: Dispatcher): void {
  const inPlace = (rows: View): void => {
    const length = rows.shape[1];
    if (length < 2) return;
    const everyOther = (first: number, count: number) => narrow(rows, 1, first, count, 2);
    const takeInPrevious = (first: number) => {
      const count = Math.ceil((length - first) / 2);
      const targets = everyOther(first, count);
      return mapInto(dispatcher, multiplies ? "mul" : "add", targets, everyOther(first - 1, count), targets);
    };
    inPlace(takeInPrevious(1));
    takeInPrevious(2);
  };
  inPlace(mapInto(dispatcher, "copy", out, input));
}
