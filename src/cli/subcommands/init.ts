import { readFileSync } from "node:fs";
import { ArgumentError } from "../../base/errors.js";
import { parseConfig } from "../../nnet/model/config.js";
import { writeModelFile } from "../../nnet/model/model-file.js";
import { ioError } from "../../node/files/access.js";
import { chooseBinary } from "../../node/files/extension.js";
import { parseInput } from "../../node/files/input.js";
import { writeTogether } from "../../node/files/output.js";
import { parseInputName, parseOutputName } from "../../node/files/specifier.js";
import { binaryFlag, integerFlag, stringFlag } from "../flags.js";
import { readModel } from "../model.js";
import type { Session } from "../session.js";
import { defineSubcommand } from "../subcommand.js";

export const subcommand = defineSubcommand({
  arguments: {
    base: "a model whose nodes and components the config adds to or replaces",
    config: "a network config, in the syntax of nnet3-init",
    model: "the raw model to write",
  },
  optional: "base",
  flags: {
    base: stringFlag("the same as the first argument", "model"),
    binary: binaryFlag("the model"),
    srand: integerFlag("the seed of the random parameters, which are not the same numbers as Kaldi's", 0),
  },
  examples: ["nnet.config 0.raw", "--srand=7 --binary=false 0.raw more-layers.config 1.raw"],

  async run(args, flags, session) {
    const { access, guard } = session;
    if (args.base && flags.base) throw new ArgumentError("Give the base model as an argument or as --base, not both");
    const baseName = args.base || flags.base;
    const target = parseOutputName(args.model);
    const binary = chooseBinary(target, flags.binary, "an nnet3 model");
    const base = baseName ? await readModel(baseName, session) : undefined;
    // The output is a raw model, so an acoustic one would lose its transition model and priors.
    if (base && !base.acoustic) guard.allowRewrite(parseInputName(baseName), target);

    await writeTogether(access, async (outputs) => {
      const file = outputs.open(target);
      const network = await parseInput(parseInputName(args.config), access, (text) =>
        parseConfig(text, { seed: flags.srand, base: base?.network, readFile: (path) => readFile(path, session) }),
      );
      await file.write(writeModelFile({ network }, { binary }));
    });
  },
});

/** A name in a config is a path from the working directory, and never a command. */
function readFile(path: string, { guard }: Session): Uint8Array {
  guard.reading({ kind: "file", path });
  try {
    return readFileSync(path);
  } catch (cause) {
    throw ioError(`read ${path}, which the config names`, cause);
  }
}
