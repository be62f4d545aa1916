/** The input of the subcommands that run a network: a table of features, or audio and the config of its features. */

import { ArgumentError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { Entry } from "../../io/kaldi/archive.js";
import { codecs } from "../../io/kaldi/codec.js";
import { isSpecifier } from "../../node/files/specifier.js";
import { readTable } from "../../node/tables/table-reader.js";
import { integerFlag, stringFlag } from "../flags.js";
import type { Session, Skip } from "../session.js";
import type { InputFlags } from "./network-features.js";

export const AUDIO_INPUT_FLAGS = {
  mfccConfig: stringFlag("the input is audio, a wave file or a table of them: compute MFCC with these options", "file"),
  fbankConfig: stringFlag("as --mfcc-config, for filterbank features", "file"),
};

/** What the x-vector recipe does between the features and the network. */
export const SPEAKER_INPUT_FLAGS = {
  ...AUDIO_INPUT_FLAGS,
  cmnWindow: integerFlag("with audio: subtract the mean of this many frames around each; the recipe has 300", 0, {
    min: 0,
  }),
  vadConfig: stringFlag("with audio: keep only the frames that compute-vad with these options finds voiced", "file"),
};

/** The features of each key. A recording that gives none yields the reason. */
export async function* readFeatures(
  input: string,
  flags: InputFlags,
  session: Session,
): AsyncGenerator<Entry<HostMatrix | Skip>> {
  const { mfccConfig, fbankConfig, cmnWindow, vadConfig } = flags;
  if (mfccConfig && fbankConfig) throw new ArgumentError("Give only one of --mfcc-config and --fbank-config");
  if (!mfccConfig && !fbankConfig) {
    if (cmnWindow || vadConfig || (!isSpecifier(input) && /\.wav$/i.test(input))) {
      throw new ArgumentError(
        "Audio needs --mfcc-config or --fbank-config, to give the features that the network knows",
      );
    }
    return yield* readTable(input, codecs.matrix, session.access);
  }

  // Most runs are on features, and would pay for loading the audio code.
  yield* (await import("./network-features.js")).computeFeatures(input, flags, session);
}
