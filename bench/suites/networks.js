// Full-size networks within one process, once they are loaded and their plans compiled.

import { Model } from "stridewise/nnet";
import { PUSH_FRAMES, someFrames, streamsTogether, streamUtterance, wholeUtterance } from "../contestants/networks.js";
import { allocating } from "../contestants/stridewise.js";
import { readModel, readTdnnf } from "../harness/models.js";

/** Rates are in seconds of speech, of 100 frames each. */
export const SPEECH = "s of speech";

/** The larger TDNN-F, and an utterance of middle length. */
export async function librispeech(context) {
  const { file, utterances } = await readModel(context, "tdnnf-librispeech");
  const utterance = utterances[(utterances.length - 1) >> 1];
  return { file, utterance, size: { work: utterance.frames.rows / 100, unit: SPEECH } };
}

export const networks = [
  {
    name: "networks/js-backend",
    async measure(context) {
      const { name, file, utterances } = await readTdnnf(context);
      const utterance = { ...utterances[0], frames: someFrames(utterances[0].frames, 0, 144) };
      const on = async (backend, label) => {
        const engine = await context.engine({ backend });
        return wholeUtterance(label, engine, new Model(engine, file), utterance);
      };
      const [wasm, js] = [await on("wasm", `${name}, wasm`), await on("js", "js backend")];
      return [(await context.race([wasm, js], { work: utterance.frames.rows / 100, unit: SPEECH })).speed(wasm, js)];
    },
  },
  {
    name: "networks/streamed",
    async measure(context) {
      const { file, utterance, size } = await librispeech(context);
      const engine = await context.engine();
      const model = new Model(engine, file);
      const streamed = allocating(`${PUSH_FRAMES}-frame pushes`, () => streamUtterance(engine, model, utterance));
      const whole = wholeUtterance("whole utterance", engine, model, utterance);
      return [(await context.race([streamed, whole], size)).time(streamed, whole, 1.4)];
    },
  },
  {
    name: "networks/16-streams",
    async measure(context) {
      const { file, utterance } = await librispeech(context);
      const engine = await context.engine();
      const model = new Model(engine, file);
      const together = streamsTogether("each of 16", engine, model, utterance, { streams: 16, count: PUSH_FRAMES });
      const alone = streamsTogether("one alone", engine, model, utterance, { streams: 1, count: PUSH_FRAMES });
      return [(await context.race([together, alone], { unit: SPEECH })).time(together, alone, 1)];
    },
  },
];
