import type { Recording } from "stridewise/audio";
import captureUrl from "./capture.js?url";

const KEPT_SECONDS = 3;
const UPDATE_SECONDS = 0.1;

/** Hands over the last few seconds of sound, several times a second, until `signal` is aborted. */
export async function listen(signal: AbortSignal, onSound: (recording: Recording) => void): Promise<void> {
  if (!navigator.mediaDevices) throw new Error("the page must be served from localhost or over HTTPS");
  // These filters are made for calls, and the model has never heard their effect.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio });
  const context = new AudioContext();
  try {
    await context.audioWorklet.addModule(captureUrl);
    const { sampleRate } = context;
    const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
    const pieces: Float32Array[] = [];
    let unsent = 0;
    capture.port.onmessage = ({ data }: MessageEvent<Float32Array>) => {
      if (pieces.push(data) * data.length > KEPT_SECONDS * sampleRate) pieces.shift();
      unsent += data.length;
      if (unsent < UPDATE_SECONDS * sampleRate || signal.aborted) return;
      unsent = 0;
      const samples = new Float32Array(pieces.length * data.length);
      for (const [i, piece] of pieces.entries()) samples.set(piece, i * data.length);
      onSound({ channels: [samples], sampleRate, sampleScale: "unit" });
    };
    context.createMediaStreamSource(stream).connect(capture);
    await new Promise((resolve, reject) => {
      if (signal.aborted) resolve(undefined);
      signal.addEventListener("abort", resolve);
      stream.getTracks()[0].addEventListener("ended", () => reject(new Error("it was disconnected")));
    });
  } finally {
    for (const track of stream.getTracks()) track.stop();
    await context.close();
  }
}
