import { createFbank } from "../../speech/audio/extractor.js";
import { FBANK_RULES, type FbankOptions } from "../../speech/audio/options.js";
import { featureSubcommand } from "../audio/feature-command.js";
import { COMMON_HELP } from "../audio/flags.js";

export const subcommand = featureSubcommand<FbankOptions>({
  name: "fbank",
  rules: FBANK_RULES,
  help: {
    ...COMMON_HELP,
    useEnergy: "add a column of log energy",
    useLogFbank: "give logarithms",
    usePower: "filter the power spectrum; otherwise the magnitudes",
  },
  htkKind: 7,
  create: createFbank,
});
