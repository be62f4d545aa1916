import { Compiler } from "../../nnet/compiler/compiler.js";
import { formatComputation } from "../../nnet/compiler/computation/print.js";
import { frameRequest } from "../../nnet/compiler/rows/frame-request.js";
import { measureMemory } from "../../nnet/runtime/measure.js";
import { booleanFlag, integerFlag } from "../flags.js";
import { MODEL_ARGUMENT, OUTPUT_NODE_FLAG, readModel } from "../model.js";
import { defineSubcommand } from "../subcommand.js";

const FLAGS = {
  sequences: integerFlag("sequences computed side by side", 1, { min: 1 }),
  frames: integerFlag("frames of wanted output in each sequence, counted at the input's rate", 50, { min: 1 }),
  frameSubsamplingFactor: integerFlag("input frames for each output row; 3 for most chain models", 1, { min: 1 }),
  extraLeftContext: integerFlag("frames of history beyond what the network needs", 0, { min: 0 }),
  extraRightContext: integerFlag("frames of future beyond what the network needs", 0, { min: 0 }),
  outputNode: OUTPUT_NODE_FLAG,
  train: booleanFlag("in training mode, with the backward pass and the model's derivatives"),
  optimize: booleanFlag("with false, show the computation as it is first compiled", true),
  expand: booleanFlag("with false, compile all the sequences directly, not two and then expand", true),
  json: booleanFlag("print only the figures, as JSON"),
};

export const subcommand = defineSubcommand({
  arguments: { model: MODEL_ARGUMENT },
  flags: FLAGS,
  examples: [
    "--frames=9 --frame-subsampling-factor=3 --optimize=false final.mdl",
    "--sequences=128 --frames=150 --train --json final.raw",
  ],

  async run({ model }, flags, session) {
    const { network } = await readModel(model, session);
    const request = frameRequest(network, {
      frames: flags.frames,
      sequences: flags.sequences,
      frameSubsamplingFactor: flags.frameSubsamplingFactor,
      extraLeftContext: flags.extraLeftContext,
      extraRightContext: flags.extraRightContext,
      output: flags.outputNode,
      train: flags.train,
    });
    const start = performance.now();
    const computation = new Compiler(network, { optimize: flags.optimize, expand: flags.expand }).compile(request);
    const compileMs = Math.round((performance.now() - start) * 10) / 10;
    const { arenaBytes, scratchBytes } = measureMemory(computation);
    const [commands, matrices] = [computation.commands.length, computation.matrices.length];
    const figures = { commands, matrices, arenaBytes, scratchBytes, compileMs };
    const summary = `# ${commands} commands, ${matrices} matrices, arena ${arenaBytes} bytes, scratch ${scratchBytes} bytes, compiled in ${compileMs} ms`;
    await session.print(
      flags.json ? `${JSON.stringify(figures)}\n` : `${formatComputation(computation)}\n${summary}\n`,
    );
  },
});
