import type { KernelTable } from "../../../ops/table.js";
import type { CommandWriter } from "../commands.js";
import { encodeGemm, encodePack } from "./gemm.js";

/** Each encoder writes any number of commands. assembly/dispatch.ts says how to add one. */
export const ENCODERS: KernelTable<CommandWriter> = {
  gemm: encodeGemm,
  pack: encodePack,
};
