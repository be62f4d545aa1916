import * as fft from "../../src/entries/fft.js";
import { replay } from "./replay.js";

replay("fft", {
  ...fft,
  fftfreq(...args) {
    return fft.fftfreq(this, ...args);
  },
  rfftfreq(...args) {
    return fft.rfftfreq(this, ...args);
  },
});
