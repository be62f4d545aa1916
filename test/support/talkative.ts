/** A tiny speech model whose network never hears silence, so that any sound gives words. */

import { readFileSync } from "node:fs";
import { readWave } from "../../src/entries/audio.js";
import { cmvnStats, tinyAcousticModel, tinyModel } from "./graphs.js";

export const TALKATIVE_OPTIONS =
  "--acoustic-scale=0.3\n--lattice-beam=2\n--frame-subsampling-factor=3\n--endpoint.silence-phones=1\n";

export const TALKATIVE_MODEL = tinyModel({
  "am/final.mdl": tinyAcousticModel({ change: ({ parameters }) => parameters.bias.fill(-1000, 0, 2) }),
  "am/global_cmvn.stats": cmvnStats(3),
  "conf/model.conf": TALKATIVE_OPTIONS,
  "conf/mfcc.conf": "--num-ceps=3\n--dither=0\n",
});

const speech = Int16Array.from(readWave(readFileSync("examples/data/sample.wav")).channels[0]);

/** The samples of examples/data/sample.wav between two times, at 16 kHz. */
export const sampleSpeech = (start, end) => speech.slice(16000 * start, 16000 * end);
