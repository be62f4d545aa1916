/** Speaker vectors, as Vosk makes them: an x-vector of the frames that are speech, centred, projected and scaled. */

import { DisposedError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { Model } from "../../nnet/runtime/model.js";
import type { Engine } from "../../tensor/engine.js";
import { backendOf } from "../../tensor/internal.js";
import { finalizer } from "../../tensor/memory/owned.js";
import type { FeatureExtractor } from "../audio/extractor.js";
import { applySlidingCmvn } from "../audio/standalone.js";
import { framesOf } from "../audio/tensors.js";
import { featureGrid } from "../audio/window.js";
import type { SpeakerParts } from "./parts.js";

/** Gives each utterance a vector that stands for its voice. Any number of recognisers can share it. */
export interface SpeakerModel extends Disposable {
  /** The length of its vectors. */
  readonly dim: number;
  /** Frees the model's memory. No scope of the engine does so. */
  dispose(): void;
}

/** As in Vosk. Less speech says too little about a voice. */
export const LEAST_FRAMES = 50;

const CMVN = { center: true, cmnWindow: 300 };

export class SpeakerExtractor implements SpeakerModel {
  readonly dim: number;
  readonly engine: Engine;
  readonly features: FeatureExtractor;
  /** The time between two frames of features. */
  readonly frameSeconds: number;
  readonly #network: Model;
  readonly #mean: Float32Array;
  readonly #transform: HostMatrix;
  #isDisposed = false;

  constructor(engine: Engine, { modelFile, features, mean, transform }: SpeakerParts) {
    this.dim = transform.rows;
    this.engine = engine;
    this.frameSeconds = featureGrid(features.options).shift / features.options.sampleFrequency;
    this.#mean = mean;
    this.#transform = transform;
    this.#network = new Model(engine, modelFile);
    this.features = features.create(engine);
    try {
      // A network that gives no x-vector, or does not fit, is refused before audio comes.
      const cols = this.features.dim;
      this.vectorOf({ rows: LEAST_FRAMES, cols, data: new Float32Array(LEAST_FRAMES * cols) });
    } catch (error) {
      this.dispose();
      throw error;
    }
    finalizer.register(this, this.features);
  }

  /** Its length is the root of its dimension. */
  vectorOf(frames: HostMatrix): number[] {
    const { engine } = this;
    const projected = engine.scope(() => {
      const xvector = this.#network.xvector(applySlidingCmvn(engine.tensor(frames), CMVN), { minChunkSize: 0 });
      const centred = xvector.sub(engine.tensor(this.#mean)).reshape([-1, 1]);
      return framesOf(engine.tensor(this.#transform).matmul(centred)).data;
    });
    const scale = Math.sqrt(this.dim) / (Math.hypot(...projected) || 1);
    return Array.from(projected, (value) => value * scale);
  }

  checkAlive(): void {
    if (this.#isDisposed) throw new DisposedError("The speaker model was used after it was disposed");
    backendOf(this.engine);
  }

  dispose(): void {
    this.#isDisposed = true;
    this.features.dispose();
    this.#network.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
