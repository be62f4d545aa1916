import { createMfcc } from "../../speech/audio/extractor.js";
import { MFCC_RULES, type MfccOptions } from "../../speech/audio/options.js";
import { featureSubcommand } from "../audio/feature-command.js";
import { COMMON_HELP } from "../audio/flags.js";

export const subcommand = featureSubcommand<MfccOptions>({
  name: "mfcc",
  rules: MFCC_RULES,
  help: {
    ...COMMON_HELP,
    useEnergy: "give the log energy in place of the zeroth cepstrum",
    numCeps: "the number of cepstra, with the zeroth",
    cepstralLifter: "scales the higher cepstra up; 0 for none",
  },
  htkKind: 6,
  create: createMfcc,
});
