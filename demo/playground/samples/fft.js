import { createEngine } from "stridewise";
import { irfft, rfft, rfftfreq } from "stridewise/fft";

const engine = await createEngine();
const n = 500;
const time = engine.arange(n).div(n);
const tone = (hertz) => time.mul(2 * Math.PI * hertz).sin();

const clean = tone(4).add(tone(15).mul(0.5));
const noisy = clean.add(engine.normal([n], { std: 0.6, seed: 1 }));

const { re, im } = rfft(noisy);
const amplitude = re.hypot(im).mul(2 / n);
const hertz = rfftfreq(engine, n, { d: 1 / n });
plot("The spectrum, by hertz", { amplitude }, hertz);

// Keep only the bins that stand out.
const kept = amplitude.greater(0.25);
const filtered = irfft({ re: re.mul(kept), im: im.mul(kept) }, { n });
show("The tones, in hertz", hertz.maskedSelect(kept));
plot("One second", { noisy, filtered }, time);
