/**
 * The triangular mel filters, and the cosine transform that turns their outputs into cepstra.
 * The mel scale is rounded to float32 wherever Kaldi's is: a weight near a triangle's foot is a small
 * difference of large numbers, so that rounding shows in the features.
 */

import { ArgumentError } from "../../base/errors.js";
import type { CommonFeatureOptions, MfccOptions } from "./options.js";
import type { Filter } from "./workspace.js";

const { fround } = Math;

function melOf(hertz: number): number {
  return fround(1127 * fround(Math.log(fround(1 + fround(hertz / 700)))));
}

function hertzOf(mel: number): number {
  return fround(700 * fround(fround(Math.exp(fround(mel / 1127))) - 1));
}

/** One filter for each mel bin, over the spectrum of `fftSize` samples. */
export function melFilters(options: Required<CommonFeatureOptions>, fftSize: number): Filter[] {
  const { sampleFrequency, numMelBins, lowFreq } = options;
  const nyquist = sampleFrequency / 2;
  const highFreq = options.highFreq > 0 ? options.highFreq : nyquist + options.highFreq;
  if (lowFreq >= highFreq || highFreq > nyquist) {
    throw new ArgumentError(
      `lowFreq and highFreq give ${lowFreq} to ${highFreq} Hz, which is no range within the ${nyquist} Hz that a ` +
        `sampleFrequency of ${sampleFrequency} holds`,
    );
  }

  const spacing = fround(fround(melOf(highFreq) - melOf(lowFreq)) / (numMelBins + 1));
  let corners = Array.from({ length: numMelBins + 2 }, (_, i) => fround(melOf(lowFreq) + fround(i * spacing)));
  if (options.vtlnWarp !== 1) {
    const warp = vocalTractWarp(options, highFreq);
    corners = corners.map((mel) => melOf(warp(hertzOf(mel))));
  }

  const binWidth = fround(sampleFrequency / fftSize);
  const mels = Float32Array.from({ length: fftSize / 2 }, (_, bin) => melOf(fround(bin * binWidth)));
  return Array.from({ length: numMelBins }, (_, bin) => {
    const [left, peak, right] = corners.slice(bin, bin + 3);
    // A filter narrower than the spacing of the FFT's bins may cover nothing. Its energy is then 0, as in Kaldi.
    const covered = mels.filter((mel) => mel > left && mel < right);
    const start = mels.findLastIndex((mel) => mel <= left) + 1;
    return {
      start,
      weights: covered.map((mel) => (mel <= peak ? (mel - left) / (peak - left) : (right - mel) / (right - peak))),
    };
  });
}

/** Divides frequencies by the warp factor between two knees, and joins those by straight lines to the fixed ends. */
function vocalTractWarp(options: Required<CommonFeatureOptions>, highFreq: number): (hertz: number) => number {
  const { vtlnWarp, vtlnLow, lowFreq } = options;
  const vtlnHigh = options.vtlnHigh < 0 ? options.sampleFrequency / 2 + options.vtlnHigh : options.vtlnHigh;
  const lowKnee = vtlnLow * Math.max(1, vtlnWarp);
  const highKnee = vtlnHigh * Math.min(1, vtlnWarp);
  if (!(lowFreq < vtlnLow && lowKnee < highKnee && vtlnHigh < highFreq)) {
    throw new ArgumentError(
      `A vtlnWarp of ${vtlnWarp} needs lowFreq, vtlnLow, vtlnHigh and highFreq to rise in that order, with room to ` +
        `warp, but they are ${lowFreq}, ${vtlnLow}, ${vtlnHigh} and ${highFreq} Hz`,
    );
  }
  const toward = (end: number, knee: number, hertz: number) =>
    end + ((hertz - end) * (knee / vtlnWarp - end)) / (knee - end);
  return (hertz) => {
    if (hertz < lowFreq || hertz > highFreq) return hertz;
    if (hertz < lowKnee) return toward(lowFreq, lowKnee, hertz);
    return hertz < highKnee ? hertz / vtlnWarp : toward(highFreq, highKnee, hertz);
  };
}

/** The orthonormal DCT-II with the lifter folded in, and the columns in the order of the output. */
export function cepstralFilters({ numMelBins, numCeps, cepstralLifter, htkCompat }: Required<MfccOptions>): Filter[] {
  return Array.from({ length: numCeps }, (_, column) => {
    // HTK puts the zeroth cepstrum last, and scales it like the others.
    const order = htkCompat ? (column + 1) % numCeps : column;
    const norm = Math.sqrt((order === 0 && !htkCompat ? 1 : 2) / numMelBins);
    const lift = cepstralLifter === 0 ? 1 : 1 + (cepstralLifter / 2) * Math.sin((Math.PI * order) / cepstralLifter);
    const weight = (bin: number) => norm * lift * Math.cos((Math.PI * order * (bin + 0.5)) / numMelBins);
    return { start: 0, weights: Array.from({ length: numMelBins }, (_, bin) => weight(bin)) };
  });
}
