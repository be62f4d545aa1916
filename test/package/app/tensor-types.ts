// Compiled with no platform's types at all.

import { createEngine } from "stridewise";

export const sum: Promise<number> = createEngine().then((engine) => engine.arange(4).sum().item());
