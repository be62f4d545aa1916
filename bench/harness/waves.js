import { writeWave } from "stridewise/audio";
import { randomSource } from "./inputs.js";

/** A wave file of a gliding tone in noise. The cost of features does not depend on what is said. */
export function syntheticWave(seconds, sampleRate = 16_000) {
  const random = randomSource(1);
  const samples = new Int16Array(Math.round(seconds * sampleRate));
  for (let i = 0; i < samples.length; i++) {
    samples[i] = 4000 * Math.sin(i / 5 + 900 * Math.sin(i / 9000)) + 4000 * (random() - 0.5);
  }
  return writeWave({ channels: [samples], sampleRate, sampleScale: "int16" });
}
