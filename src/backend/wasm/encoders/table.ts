import type { KernelTable } from "../../../ops/table.js";
import type { CommandWriter } from "../commands.js";
import { encodeLstm, encodePowerSpectrum, encodeUniform } from "./dense-rows.js";
import { encodeGemm, encodePack } from "./gemm.js";
import { encodeMap } from "./map.js";
import { encodeReduce } from "./reduce.js";
import { encodeAddRowsMulti, encodeCopyRows, encodeSoftmax } from "./rows.js";

/** Each encoder writes any number of commands. assembly/dispatch.ts says how to add one. */
export const ENCODERS: KernelTable<CommandWriter> = {
  gemm: encodeGemm,
  pack: encodePack,
  map: encodeMap,
  reduce: encodeReduce,
  softmax: encodeSoftmax,
  copyRows: encodeCopyRows,
  addRowsMulti: encodeAddRowsMulti,
  lstm: encodeLstm,
  lstmGradient: encodeLstm,
  uniform: encodeUniform,
  powerSpectrum: encodePowerSpectrum,
};
