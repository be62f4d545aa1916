/** The files that a config names, as in `matrix=lda.mat`. Each is read only once. */

import { quote } from "../../base/describe.js";
import { ArgumentError, FormatError, NetworkError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { type FileContents, unwrap } from "../../io/bytes/source.js";
import { readMatrix, readVector } from "../../io/kaldi/object.js";
import type { ConfigLine } from "../base/config-line.js";
import { descriptorDim } from "./dimensions.js";
import type { Network } from "./network.js";

/** As in the options of `parseConfig`. */
interface FileSources {
  readonly readFile?: (path: string) => FileContents | undefined;
  readonly standIn?: (path: string, shape: readonly number[]) => FileContents;
}

/** `line` is the component's, and `network` has the components before it. */
export class ParameterFiles {
  readonly #sources: FileSources;
  readonly #contents = new Map<string, Uint8Array>();

  constructor(sources: FileSources) {
    this.#sources = sources;
  }

  matrix(path: string, line: ConfigLine, network: Network): HostMatrix {
    const shape = () => {
      const inputDim = line.dimension("input-dim", inputDimOf(line.name(), network));
      const biases = line.string("type") === "LinearComponent" ? 0 : 1;
      return [line.dimension("output-dim", inputDim), inputDim + biases];
    };
    return this.#read(path, shape, (bytes) => readMatrix(bytes, { dtype: "float32" }));
  }

  vector(path: string, line: ConfigLine, network: Network): Float32Array {
    const shape = () => [line.dimension("dim", inputDimOf(line.name(), network))];
    return this.#read(path, shape, (bytes) => readVector(bytes, { dtype: "float32" }));
  }

  #read<T>(path: string, shape: () => number[], parse: (bytes: Uint8Array) => T): T {
    const { readFile, standIn } = this.#sources;
    try {
      const contents = this.#contents.get(path) ?? readFile?.(path) ?? standIn?.(path, shape());
      if (contents === undefined) {
        const cause = readFile ? "but readFile gave nothing for it" : "so the readFile option is needed";
        throw new ArgumentError(`The config names the file ${quote(path)}, ${cause}`);
      }
      const bytes = unwrap(contents);
      this.#contents.set(path, bytes);
      return parse(bytes);
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      // A new error, so that the place in this file is not taken for a place in the config.
      throw new FormatError(error.locate({ file: path }).message, {}, { cause: error });
    }
  }
}

/** The columns that a component is given. 1 if they cannot be told: the check of the whole network then says why. */
function inputDimOf(component: string, { nodes, components }: Network): number {
  // An output that reads itself has not been refused yet, and would be followed for ever.
  const readable = new Map([...nodes].filter(([, { kind }]) => kind !== "output"));
  try {
    for (const node of readable.values()) {
      if (node.kind !== "component" || node.component !== component) continue;
      return descriptorDim({ nodes: readable, components }, node.input);
    }
  } catch (error) {
    if (!(error instanceof NetworkError)) throw error;
  }
  return 1;
}
