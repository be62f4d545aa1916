/** Vosk's models. Each has an engine of its own, and lives until it and all its recognisers have been freed. */

import { checkString } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError, DisposedError } from "../../base/errors.js";
import { SPEAKER_MODEL, SPEECH_MODEL } from "../../speech/model/layout.js";
import { readModelFolder } from "../../speech/model/parts.js";
import { LoadedModel } from "../../speech/recognizer/speech-model.js";
import { SpeakerExtractor } from "../../speech/speaker/extractor.js";
import { readSpeakerFolder } from "../../speech/speaker/parts.js";
import type { Engine } from "../../tensor/engine.js";
import { openModelPathSync } from "../model-folder.js";
import { createEngineSync } from "../sync-engine.js";
import { warn } from "./log.js";

/** @internal A share in a model. Releasing it again does nothing. */
export interface Hold<Value> {
  readonly value: Value;
  release(): void;
}

/** Counts the holds on a model, the first of which is its owner's. */
class Shared<Value extends { dispose(): void }> {
  #loaded: { engine: Engine; value: Value } | undefined;
  #holds = 1;
  readonly free = this.#releaser();

  constructor(load: (engine: Engine) => Value) {
    const engine = createEngineSync();
    try {
      this.#loaded = { engine, value: load(engine) };
    } catch (error) {
      engine.dispose();
      throw error;
    }
  }

  /** As in Vosk, a model that has been freed still serves while a recogniser keeps it alive. */
  hold(): Hold<Value> {
    if (!this.#loaded) throw new DisposedError("The model was used after it was freed");
    this.#holds++;
    return { value: this.#loaded.value, release: this.#releaser() };
  }

  #releaser(): () => void {
    let isHeld = true;
    return () => {
      if (isHeld) this.#holds--;
      isHeld = false;
      if (this.#holds > 0) return;
      this.#loaded?.value.dispose();
      this.#loaded?.engine.dispose();
      this.#loaded = undefined;
    };
  }
}

/** A speech model, which any number of recognisers can share. */
export class Model {
  readonly #shared: Shared<LoadedModel>;

  /** Loads an unpacked model. A file that is missing, damaged or for another model is refused by name. */
  constructor(modelPath: string) {
    const parts = readModelFolder(openModelPathSync(checkString("The model's path", modelPath), SPEECH_MODEL));
    this.#shared = new Shared((engine) => new LoadedModel(engine, parts));
    for (const warning of parts.warnings) warn(warning);
  }

  /** @internal */
  static hold(model: Model): Hold<LoadedModel> {
    if (model instanceof Model) return model.#shared.hold();
    throw new ArgumentError(`model must be a Model, not ${describe(model)}`);
  }

  /** Frees the model once its recognisers have been freed too. */
  free(): void {
    this.#shared.free();
  }
}

/** A model that gives each result a speaker vector. */
export class SpeakerModel {
  readonly #shared: Shared<SpeakerExtractor>;

  constructor(modelPath: string) {
    const parts = readSpeakerFolder(openModelPathSync(checkString("The model's path", modelPath), SPEAKER_MODEL));
    this.#shared = new Shared((engine) => new SpeakerExtractor(engine, parts));
  }

  /** @internal */
  static hold(model: SpeakerModel): Hold<SpeakerExtractor> {
    if (model instanceof SpeakerModel) return model.#shared.hold();
    throw new ArgumentError(`speakerModel must be a SpeakerModel, not ${describe(model)}`);
  }

  /** Frees the model once its recognisers have been freed too. */
  free(): void {
    this.#shared.free();
  }
}
