/** Files, pipes and Kaldi's specifiers, for Node. */

export type { AccessOptions, Shell, Sink } from "../node/files/access.js";
export { readInput } from "../node/files/input.js";
export { writeOutput } from "../node/files/output.js";
export { enableRelaxedSimd } from "../node/relaxed-simd.js";
export { openTableReader, readTable, type TableReader } from "../node/tables/table-reader.js";
export { openTableWriter, type TableWriter, type WriteTableOptions, writeTable } from "../node/tables/table-writer.js";
export { readValue } from "../node/tables/value-reader.js";
