import { arrays } from "./arrays.js";
import { compile } from "./compile.js";
import { gemm } from "./gemm.js";
import { gradients } from "./gradients.js";
import { indexing } from "./indexing.js";
import { layers } from "./layers.js";
import { linearAlgebra } from "./linalg.js";
import { rows } from "./rows.js";
import { softmax } from "./softmax.js";
import { tensors } from "./tensors.js";
import { threads } from "./threads.js";
import { transfer } from "./transfer.js";

/** The rows that run both in Node and in a browser. */
export const portable = [
  ...gemm,
  ...softmax,
  ...rows,
  ...tensors,
  ...arrays,
  ...transfer,
  ...indexing,
  ...layers,
  ...linearAlgebra,
  ...compile,
  ...gradients,
  ...threads,
];
