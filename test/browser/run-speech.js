// Runs in the page or in a Worker. A Worker has no import map, so the package is named by URL.

import { readWave } from "/dist/audio.js";
import { createEngine } from "/dist/index.js";
import { formatVtt, loadSpeechModel } from "/dist/speech.js";

/** Made beforehand, since a drop must be handed over before any `await`. */
const pageEngine = globalThis.document && (await createEngine());

export async function transcribe(source, engine = pageEngine) {
  const progress = [];
  const model = await loadSpeechModel(engine, source, { onProgress: (report) => progress.push(report) });
  const transcript = await model.transcribe(readWave(await (await fetch("/examples/data/sample.wav")).arrayBuffer()));
  return { ...transcript, reports: progress.length };
}

export function transcribeInWorker(source) {
  const worker = new Worker(import.meta.url, { type: "module" });
  worker.postMessage(source);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => (data instanceof Error ? reject(data) : resolve(data));
    worker.onerror = reject;
  });
}

/** The times and the text of each cue, as a video would show them. */
export async function readBack(transcript) {
  const element = document.createElement("video").appendChild(document.createElement("track"));
  element.src = URL.createObjectURL(new Blob([formatVtt(transcript)], { type: "text/vtt" }));
  element.track.mode = "hidden";
  await new Promise((onload, onerror) => Object.assign(element, { onload, onerror }));
  return Array.from(element.track.cues, (cue) => [cue.startTime, cue.endTime, cue.getCueAsHTML().textContent]);
}

if (!globalThis.document)
  self.onmessage = async ({ data }) => transcribe(data, await createEngine()).then(postMessage, postMessage);
