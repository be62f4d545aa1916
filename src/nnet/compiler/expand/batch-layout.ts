/**
 * The layout of a batch's rows, which expansion relies on. Rows are regular if they come in blocks, each of which has
 * the same `stride` frames for sequence 0, then for sequence 1, and so on. A stride of 1 is t-major order, and a
 * single block is n-major order.
 */

import { allocateIndexes, type RowIndexes } from "../../base/indexes.js";
import type { ComputationRequest, NodeRows } from "../rows/request.js";

/** The stride of rows that are regular for this many sequences, at least two; otherwise undefined. */
export function sequenceStride({ n, t, x }: RowIndexes, sequences: number): number | undefined {
  const stride = n.indexOf(1);
  if (stride <= 0 || n.length % (stride * sequences) !== 0) return undefined;
  for (let row = 0; row < n.length; ) {
    const block = row;
    for (let sequence = 0; sequence < sequences; sequence++) {
      for (let first = block; first < block + stride; first++, row++) {
        if (n[row] !== sequence || t[row] !== t[first] || x[row] !== x[first]) return undefined;
      }
    }
  }
  return stride;
}

/** If all the rows of a request are regular for more than two sequences, that number and the request for two. */
export function reduceRequest(
  request: ComputationRequest,
): { request: ComputationRequest; sequences: number } | undefined {
  const sequences = (request.outputs[0].indexes.n.at(-1) ?? 0) + 1;
  if (sequences <= 2) return undefined;
  const reduced: NodeRows[] = [];
  for (const rows of [...request.inputs, ...request.outputs]) {
    const stride = sequenceStride(rows.indexes, sequences);
    if (stride === undefined) return undefined;
    reduced.push({ ...rows, indexes: firstTwoSequences(rows.indexes, stride, sequences) });
  }
  const outputs = reduced.splice(request.inputs.length);
  return { request: { ...request, inputs: reduced, outputs }, sequences };
}

function firstTwoSequences({ n, t, x }: RowIndexes, stride: number, sequences: number): RowIndexes {
  const kept = allocateIndexes((n.length / sequences) * 2);
  for (let block = 0, row = 0; block < n.length; block += stride * sequences) {
    for (let from = block; from < block + 2 * stride; from++, row++) {
      kept.n[row] = n[from];
      kept.t[row] = t[from];
      kept.x[row] = x[from];
    }
  }
  return kept;
}
