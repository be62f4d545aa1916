/** Compares a backend with the js one on a single op. */

import type { Backend } from "../../src/backend/backend.js";
import { createJsBackend } from "../../src/backend/js/backend.js";
import type { Op } from "../../src/ops/op.js";
import { formatProgram } from "../../src/ops/print.js";
import { runForOutputs } from "./op-fixture.js";

export interface OpCase {
  readonly op: Op;
  /** The error allowed, in units of the dtype's epsilon times (|expected| + scale). By default, none. */
  readonly ulps?: number;
  /** The size of the terms that cancel in a result. */
  readonly scale?: number;
}

const PRECISION = {
  float32: { epsilon: 2 ** -23, smallest: 2 ** -126 },
  float64: { epsilon: 2 ** -52, smallest: 2 ** -1022 },
  int32: { epsilon: 0, smallest: 0 },
};

/** Throws unless `backend` computes what the js backend does, and leaves all other memory alone. */
export async function checkCase(backend: Backend, { op, ulps = 0, scale = 0 }: OpCase, how?: "run" | "prepare") {
  const outputs = await runForOutputs(backend, op, how);
  for (const [name, expected] of Object.entries(await runForOutputs(createJsBackend(), op))) {
    const actual = outputs[name];
    const { epsilon, smallest } = PRECISION[op[name].dtype];
    for (let i = 0; i < expected.length; i++) {
      if (Object.is(actual[i], expected[i])) continue;
      const allowed = ulps * epsilon * (Math.abs(expected[i]) + scale + smallest);
      if (ulps > 0 && Number.isFinite(allowed) && Math.abs(actual[i] - expected[i]) <= allowed) continue;
      throw new Error(`Element ${i} of ${name} is ${actual[i]}, not ${expected[i]}, in\n${formatProgram([op])}`);
    }
  }
}
