/** Files, pipes and Kaldi's specifiers, for Node. */

export type { AccessOptions, Shell, Sink } from "../node/access.js";
export { readInput } from "../node/input.js";
export { writeOutput } from "../node/output.js";
export { enableRelaxedSimd } from "../node/relaxed-simd.js";
export { openTableReader, readTable, type TableReader } from "../node/table-reader.js";
export { openTableWriter, type TableWriter, type WriteTableOptions, writeTable } from "../node/table-writer.js";
export { readValue } from "../node/value-reader.js";
