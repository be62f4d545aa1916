import { writeModelFile } from "../../nnet/model/model-file.js";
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
    const file = await readModel(model, session);
    await writeTogether(session.access, (outputs) =>
      outputs.open(parseOutputName(output)).write(writeModelFile(file, { precision })),
    );
  },
});
