// @ts-nocheck: TypeScript has no declarations for an AudioWorklet's globals.
// Runs on the audio thread, where nothing may be slow. It sends the samples straight to the speech worker, so that a
// busy page delays no words. The page's first message brings the worker's port, and its second says to stop.

registerProcessor(
  "stridewise-capture",
  class extends AudioWorkletProcessor {
    /** The recogniser takes 0.2 s at a time, so smaller pieces would be heard no sooner. */
    #piece = new Float32Array(Math.ceil(sampleRate / 5));
    #length = 0;
    #worker;
    #stopped = false;

    constructor() {
      super();
      this.port.onmessage = ({ ports }) => {
        if (ports.length > 0) this.#worker = ports[0];
        else this.#stop();
      };
    }

    process([[samples]]) {
      if (this.#stopped) return false;
      for (let i = 0; this.#worker && samples && i < samples.length; i++) {
        this.#piece[this.#length++] = samples[i];
        if (this.#length === this.#piece.length) this.#send();
      }
      return true;
    }

    #send() {
      this.#worker.postMessage(this.#piece.slice(0, this.#length));
      this.#length = 0;
    }

    #stop() {
      this.#stopped = true;
      this.#send();
      this.#worker.postMessage(null);
      this.port.postMessage("stopped");
    }
  },
);
