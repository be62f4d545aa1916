import { withPrecision, writeModelFile } from "../../nnet/model/model-file.js";
import { hasRoundedWeights } from "../../nnet/model/quantize.js";
import { writeTogether } from "../../node/files/output.js";
import { parseOutputName } from "../../node/files/specifier.js";
import { choiceFlag } from "../flags.js";
import { MODEL_ARGUMENT, readModel } from "../model.js";
import { defineSubcommand } from "../subcommand.js";

export const subcommand = defineSubcommand({
  arguments: {
    model: MODEL_ARGUMENT,
    output: "the model to write, which may not replace the first, since rounding cannot be undone",
  },
  flags: {
    precision: choiceFlag(
      "int8, or float32 to make an int8 model readable by Kaldi again",
      ["int8", "float32"],
      "int8",
    ),
  },
  examples: ["final.mdl small/am/final.mdl"],

  async run({ model, output }, { precision }, session) {
    const file = withPrecision(await readModel(model, session), precision);
    await writeTogether(session.access, (outputs) => outputs.open(parseOutputName(output)).write(writeModelFile(file)));
    if (precision === "int8" && !hasRoundedWeights(file.network)) {
      session.warn(
        "No layer of this model can be rounded, so the copy is no smaller or faster, and Kaldi cannot read it",
      );
    }
  },
});
