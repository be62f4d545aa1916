// Runs the exercise in the page, and then in a worker, whose threads are workers of a worker.

import { createSpeechClient } from "stridewise/client";
import { run } from "./in-browser.js";

/** The page leaves speech to the client. Listening to silence shows that the AudioWorklet loads. */
async function transcribe(_, read) {
  const client = createSpeechClient("/data/english.tar.gz", { cache: false });
  const { stream } = new AudioContext().createMediaStreamDestination();
  const listening = await client.listen({ stream });
  listening.stop();
  for await (const { text } of listening) return text;
  return (await client.transcribe(new Blob([await read("sample.wav")]))).text;
}

run(transcribe).then((inPage) => {
  const worker = new Worker(new URL("./in-worker.js", import.meta.url), { type: "module" });
  worker.onmessage = ({ data }) => console.log(JSON.stringify([inPage, data]));
});
