/** Finds each utterance's i-vector as Kaldi does: by its key, or by its speaker's. */

import { FormatError } from "stridewise";
import { codecs, type HostMatrix, readArchive } from "stridewise/io";
import bundledIvectors from "../../examples/data/tdnnf/ivector.ark?url";
import { formatNames } from "../shell/format.js";
import { read } from "../worker/read.js";
import type { Utterance } from "./features.js";
import type { Files, Remark } from "./slots.js";

/** One vector, or a matrix of online i-vectors. */
type Ivectors = Float32Array | HostMatrix;

export interface Example extends Utterance {
  readonly ivectors?: Ivectors;
}

const REMEDY = "add an archive that has them, or a utt2spk if it is by speaker, or tick “Zeros for missing i-vectors”";

/** An utterance that has none is left out, as in Kaldi, unless it may have `zeros`. */
export async function addIvectors(
  utterances: readonly Utterance[],
  files: Files,
  { dim, zeros }: { dim: number; zeros: boolean },
  remark: Remark,
): Promise<readonly Example[]> {
  const [[archive], [utt2spk]] = [files.ivectors ?? [], files.utt2spk ?? []];
  if (dim === 0 && archive) remark(`${archive.name} is not used, since the model takes no i-vector.`);
  if (utt2spk && (dim === 0 || !archive)) remark(`${utt2spk.name} is not used, since no i-vectors are.`);
  if (dim === 0) return utterances;

  const source = archive ?? (files.model || files.input ? undefined : bundledIvectors);
  const byKey = source && (await read(source, (bytes) => readIvectors(bytes, dim)));
  const speakers = archive && utt2spk && (await read(utt2spk, (bytes) => new Map(readArchive(bytes, codecs.token))));
  const examples = utterances.map((utterance) => ({
    ...utterance,
    ivectors: byKey ? byKey.get(speakers?.get(utterance.key) ?? utterance.key) : undefined,
  }));
  const missing = examples.filter(({ ivectors }) => !ivectors).map(({ key }) => key);
  if (missing.length === 0) return examples;

  const lack = `${archive ? `${archive.name} has` : "There is"} no i-vector for ${formatNames(missing)}`;
  // With a stand-in for the model or the features, the numbers mean nothing anyway.
  if (zeros || !files.model || !files.input) {
    remark(`${lack}, so zeros were used.`);
    return examples.map((example) => ({ ...example, ivectors: example.ivectors ?? new Float32Array(dim) }));
  }
  if (missing.length === examples.length) throw new Error(`${lack}: ${REMEDY}`);
  remark(`${lack}, which are left out: ${REMEDY}.`);
  return examples.filter(({ ivectors }) => ivectors);
}

function readIvectors(bytes: Uint8Array, dim: number): Map<string, Ivectors> {
  const entries = readEither(bytes);
  for (const [key, value] of entries) {
    const length = "cols" in value ? value.cols : value.length;
    if (length !== dim) throw new FormatError(`It has ${length} values, but the model's i-vector has ${dim}`, { key });
  }
  return new Map(entries);
}

function readEither(bytes: Uint8Array): [string, Ivectors][] {
  try {
    return readArchive(bytes, codecs.vector);
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    try {
      return readArchive(bytes, codecs.matrix);
    } catch (second) {
      // The reader that got further has the true fault.
      throw second instanceof FormatError && second.location.key !== error.location.key ? second : error;
    }
  }
}
