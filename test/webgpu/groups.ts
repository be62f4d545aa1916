import { FACTORIZATIONS } from "../../src/ops/defs/linalg/index.js";
import { caseGroups } from "../support/op-cases.js";

/** The op cases that WebGPU must pass. */
export const WEBGPU_GROUPS = caseGroups({ dtypes: ["float32", "int32"], specialValues: false }).filter(
  ({ kind }) => !(kind in FACTORIZATIONS),
);
