import { ENGINE_FLAGS, startEngine } from "../engine.js";
import { booleanFlag } from "../flags.js";
import { MODEL_ARGUMENT, progressBar, readCorpus, readLanguageModel } from "../lm.js";
import { defineSubcommand } from "../subcommand.js";

export const subcommand = defineSubcommand({
  arguments: { model: MODEL_ARGUMENT, text: "the text to score; what the model does not know counts as <unk>" },
  flags: { json: booleanFlag("print JSON, with the fields perplexity, tokens and unknownTokens"), ...ENGINE_FLAGS },
  examples: ["ptb.lm ptb.test.txt", "--json ptb.lm ptb.test.txt"],

  async run(args, flags, session) {
    const model = await readLanguageModel(args.model, await startEngine(flags, session), session);
    const result = await model.evaluate(await readCorpus(args.text, session), {
      onProgress: ({ fraction }) => session.progress(progressBar(fraction)),
    });
    const { perplexity, tokens, unknownTokens } = result;
    const summary = `perplexity ${perplexity.toFixed(2)} on ${tokens} tokens, ${unknownTokens} of them <unk>`;
    await session.print(`${flags.json ? JSON.stringify(result) : summary}\n`);
  },
});
