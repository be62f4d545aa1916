import type { HostMatrix } from "../../base/host-matrix.js";
import type { Entry } from "../../io/kaldi/archive.js";
import { parseInput } from "../../node/files/input.js";
import { parseFbankConfig, parseMfccConfig, parseVadConfig } from "../../speech/audio/config.js";
import { createFbank, createMfcc } from "../../speech/audio/extractor.js";
import { type ENGINE_FLAGS, startEngine } from "../engine.js";
import type { FlagValues } from "../flags.js";
import type { Session, Skip } from "../session.js";
import { readModelCmvn } from "./model-cmvn.js";
import { extract, readRecordings } from "./recordings.js";

/** The values of the flags that say how audio becomes a network's input. */
export interface InputFlags extends FlagValues<typeof ENGINE_FLAGS> {
  readonly mfccConfig: string;
  readonly fbankConfig: string;
  readonly cmnWindow?: number;
  readonly vadConfig?: string;
  /** The model whose folder says which CMVN the features get. */
  readonly cmvnOf?: string;
}

/** The features of each recording, computed as --mfcc-config or --fbank-config says. */
export async function* computeFeatures(
  input: string,
  { mfccConfig, fbankConfig, cmnWindow, vadConfig, cmvnOf, backend }: InputFlags,
  session: Session,
): AsyncGenerator<Entry<HostMatrix | Skip>> {
  const read = <Options>(path: string, parse: (bytes: Uint8Array) => Options) =>
    parseInput({ kind: "file", path }, session.access, parse);
  const options = await (mfccConfig ? read(mfccConfig, parseMfccConfig) : read(fbankConfig, parseFbankConfig));
  const vad = vadConfig ? await read(vadConfig, parseVadConfig) : undefined;
  const slidingCmvn = cmnWindow ? { cmnWindow, center: true } : undefined;
  // An engine of their own, since the network's may be a GPU.
  const engine = await startEngine({ backend: backend === "webgpu" ? undefined : backend, threads: 1 }, session);
  const extractor = (mfccConfig ? createMfcc : createFbank)(engine, options);
  const onlineCmvn = cmvnOf === undefined ? undefined : await readModelCmvn(cmvnOf, extractor.dim, session.access);

  for await (const entry of readRecordings(input, session)) {
    yield [entry[0], extract(extractor, entry, options, session, { onlineCmvn, slidingCmvn, vad })];
  }
}
