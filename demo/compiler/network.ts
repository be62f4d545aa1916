import { writeMatrix, writeVector } from "stridewise/io";
import { parseConfig } from "stridewise/nnet";
import { baseName } from "../shell/files.js";
import { formatNames } from "../shell/format.js";
import { read } from "../worker/read.js";

/**
 * A plan depends on the shapes of the files that a config names, and not on their values, so zeros stand in for any
 * that were not given. `remark` says so, and names the files that the config has no use for.
 */
export async function buildNetwork(config: string, files: readonly File[]) {
  // A config's paths are those of the machine that it was written on, so only their last parts are compared.
  const named = files.filter(({ name }) => config.includes(baseName(name)));
  const contents = new Map<string, Uint8Array>();
  for (const file of named) await read(file, (bytes) => contents.set(baseName(file.name), bytes));

  const used = new Set<string>();
  const sentences: string[] = [];
  try {
    const network = parseConfig(config, {
      readFile(path) {
        used.add(baseName(path));
        return contents.get(baseName(path));
      },
      standIn(path, shape) {
        sentences.push(
          `${path} was not given, so it is taken to have ${shape.join("×")} values: add it if it differs.`,
        );
        const [rows, cols] = shape;
        const data = new Float32Array(rows * (cols ?? 1));
        return cols === undefined ? writeVector(data) : writeMatrix({ rows, cols, data });
      },
    });
    const unused = files.map(({ name }) => name).filter((name) => !used.has(baseName(name)));
    if (unused.length > 0) sentences.push(`Not used by this config: ${formatNames(unused)}.`);
    return { network, remark: sentences.join(" ") };
  } catch (error) {
    // A stand-in of the wrong shape may be the cause.
    if (error instanceof Error) error.message = [error.message, ...sentences].join(". ");
    throw error;
  }
}
