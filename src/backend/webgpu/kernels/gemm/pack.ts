import { narrow, permute, select, splitAxis } from "../../../../base/layout.js";
import type { PackOp } from "../../../../ops/defs/pack.js";
import { panelsOf } from "../../../../ops/packed.js";
import type { Dispatcher } from "../../dispatcher.js";
import { mapInto } from "../map.js";
import { PANEL } from "./product.js";

/** Strided copies: of the full panels, of what is left, and of zeros after that. */
export function pack({ out: data, source, format }: PackOp, dispatcher: Dispatcher): void {
  const out = panelsOf({ format, shape: source.shape, data });
  const full = Math.floor(source.shape[1] / PANEL);
  const rest = source.shape[1] % PANEL;
  const panels = splitAxis(narrow(source, 1, 0, full * PANEL), 1, [full, PANEL]);
  mapInto(dispatcher, "copy", narrow(out, 0, 0, full), permute(panels, [1, 0, 2]));
  if (rest === 0) return;
  const last = select(out, 0, full);
  mapInto(dispatcher, "copy", narrow(last, 1, 0, rest), narrow(source, 1, full * PANEL, rest));
  mapInto(dispatcher, "copy", narrow(last, 1, rest, PANEL - rest), 0);
}
