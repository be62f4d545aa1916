// Runs in a page. Each function loads a model from its URL, and gives the words of each wave.

import { readWave } from "stridewise/audio";
import { createSpeechClient } from "stridewise/client";

const fetchWave = async (url) => readWave(new Uint8Array(await (await fetch(url)).arrayBuffer()));

export async function stridewise(modelUrl, waves) {
  const client = createSpeechClient(modelUrl);
  const heard = [];
  for (const url of waves) {
    const { utterances } = await client.transcribe(await fetchWave(url));
    heard.push(utterances.flatMap(({ words }) => words));
  }
  return heard;
}

/** It answers every piece, so pieces of a second spare it most partial results. */
export async function voskBrowser(modelUrl, waves) {
  await import("/vosk.js");
  const model = await globalThis.Vosk.createModel(modelUrl, -2);
  const heard = [];
  for (const url of waves) {
    const { channels, sampleRate } = await fetchWave(url);
    const samples = Float32Array.from(channels[0], (sample) => sample / 32768);
    const recognizer = new model.KaldiRecognizer(sampleRate);
    recognizer.setWords(true);
    const words = [];
    await new Promise((resolve, reject) => {
      let unanswered = Math.ceil(samples.length / sampleRate) + 1;
      const answered = ({ result }) => {
        words.push(...(result.result ?? []));
        if (--unanswered === 0) resolve();
      };
      for (const event of ["result", "partialresult"]) recognizer.on(event, answered);
      recognizer.on("error", ({ error }) => reject(new Error(error)));
      for (let at = 0; at < samples.length; at += sampleRate) {
        recognizer.acceptWaveformFloat(samples.subarray(at, at + sampleRate), sampleRate);
      }
      recognizer.retrieveFinalResult();
    });
    recognizer.remove();
    heard.push(words);
  }
  return heard;
}
