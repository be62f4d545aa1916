import { readFileSync } from "node:fs";
import { parseConfig } from "../../nnet/config.js";
import { writeModelFile } from "../../nnet/model-file.js";
import { ioError } from "../../node/access.js";
import { parseInput } from "../../node/input.js";
import { writeOutput } from "../../node/output.js";
import { parseInputName } from "../../node/specifier.js";
import { booleanFlag, integerFlag, stringFlag } from "../flags.js";
import { readModel } from "../model.js";
import { defineSubcommand } from "../subcommand.js";

export const subcommand = defineSubcommand({
  arguments: {
    config: "a network config, in the syntax of nnet3-init",
    model: "the raw model to write",
  },
  flags: {
    base: stringFlag("a model whose nodes and components the config adds to or replaces", "model"),
    binary: booleanFlag("write the model in binary", true),
    srand: integerFlag("the seed of the random parameters, which are not the same numbers as Kaldi's", 0),
  },
  examples: ["nnet.config 0.raw", "--srand=7 --binary=false --base=0.raw more-layers.config 1.raw"],

  async run({ config, model }, { base, binary, srand }, session) {
    const { access } = session;
    const existing = base ? await readModel(base, session) : undefined;
    const network = await parseInput(parseInputName(config), access, (text) =>
      parseConfig(text, { seed: srand, base: existing?.network, readFile }),
    );
    await writeOutput(model, writeModelFile({ network }, { binary }), access);
  },
});

/** A name in a config is a path from the working directory, and never a command. */
function readFile(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (cause) {
    throw ioError(`read ${path}, which the config names`, cause);
  }
}
