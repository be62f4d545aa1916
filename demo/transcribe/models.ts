/** Which model is in use. One that a visitor brings takes over only once it has loaded. */

import { createSpeechClient, type SpeechClient } from "stridewise/client";
import type { LoadProgress, ModelSource } from "stridewise/speech";
import bundledUrl from "../../examples/data/english.tar.gz?url";
import { find } from "../shell/dom.js";
import { messageOf } from "../shell/format.js";
import { Status } from "../shell/status.js";

const BUNDLED = "the bundled model";

interface Model {
  readonly client: SpeechClient;
  readonly name: string;
}

export class Models {
  readonly #status = new Status(find("model-status", HTMLElement), () => this.#abandon("cancelled", "Cancelled."));
  readonly #restore = find("bundled", HTMLButtonElement);
  readonly #onChange: () => Promise<void>;
  #current: Model | undefined;
  #loading: Model | undefined;

  /** `onChange` is called when a model has taken over. The old one works until that resolves. */
  constructor(onChange: () => Promise<void>) {
    this.#onChange = onChange;
    this.#restore.addEventListener("click", () => this.load());
    this.load();
  }

  /** It may still be loading. If there is none, the bundled one is tried again. */
  get client(): SpeechClient {
    return (this.#current ?? this.#loading ?? this.load()).client;
  }

  load(source: ModelSource = bundledUrl, name = BUNDLED): Model {
    const onProgress = ({ loaded, total }: LoadProgress) => {
      if (total && this.#loading === model) this.#status.showProgress(loaded / total);
    };
    const model = { client: createSpeechClient(source, { onProgress }), name };
    this.#loading?.client.dispose();
    this.#loading = model;
    this.#status.show("running", `Loading ${name}…`);
    model.client.ready.then(
      ({ warnings }) => {
        if (this.#loading === model) this.#adopt(model, warnings);
      },
      (error) => {
        if (this.#loading === model) this.#abandon("failed", `${messageOf(error)}.`);
      },
    );
    return model;
  }

  async #adopt(model: Model, warnings: readonly string[]): Promise<void> {
    const old = this.#current;
    [this.#current, this.#loading] = [model, undefined];
    this.#status.show("done", `Using ${model.name}.`);
    this.#restore.hidden = model.name === BUNDLED;
    find("model-warnings", HTMLElement).textContent = warnings.join(" ");
    await this.#onChange();
    old?.client.dispose();
  }

  #abandon(state: "cancelled" | "failed", message: string): void {
    this.#loading?.client.dispose();
    this.#loading = undefined;
    this.#status.show(state, this.#current ? `${message} Still using ${this.#current.name}.` : message);
  }
}
