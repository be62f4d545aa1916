import { ENGINE_FLAGS, startEngine } from "../engine.js";
import { integerFlag, numberFlag, stringFlag } from "../flags.js";
import { MODEL_ARGUMENT, readLanguageModel } from "../lm.js";
import { defineSubcommand } from "../subcommand.js";

export const subcommand = defineSubcommand({
  arguments: { model: MODEL_ARGUMENT },
  flags: {
    length: integerFlag("how many words or characters to draw", 200, { min: 1 }),
    temperature: numberFlag("below 1, likely tokens become likelier", 1),
    prompt: stringFlag("text to go on from", "text"),
    seed: integerFlag("the same seed gives the same text", 0),
    ...ENGINE_FLAGS,
  },
  examples: ["ptb.lm", '--prompt="the company said" --length=30 --temperature=0.7 --seed=3 ptb.lm'],

  async run(args, flags, session) {
    const { length, temperature, prompt, seed } = flags;
    const model = await readLanguageModel(args.model, await startEngine(flags, session), session);
    const drawn = await model.sample({ length, temperature, prompt, seed });
    const gap = model.unit === "word" && /\S$/.test(prompt) && /^\S/.test(drawn) ? " " : "";
    await session.print(`${prompt}${gap}${drawn}\n`);
  },
});
