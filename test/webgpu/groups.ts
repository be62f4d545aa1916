import { FACTORIZATIONS } from "../../src/ops/defs/linalg/index.js";
import { caseGroups } from "../support/op-cases.js";

/** The op cases that WebGPU must pass. It has no int8, whose packed data is int32. */
export const WEBGPU_GROUPS = caseGroups({ dtypes: ["float32", "int32"], specialValues: false }).filter(
  ({ kind, name }) => !(kind in FACTORIZATIONS) && kind !== "normal" && name !== "pack int32",
);
