// Ways of running a model on an utterance of `{ frames, ivector }`.

import { Stream } from "stridewise/nnet";
import { SUBSAMPLING } from "../harness/models.js";
import { allocating } from "./stridewise.js";

/** The frames of a push in Kaldi's online decoders: their default of 20, rounded up for the subsampling. */
export const PUSH_FRAMES = 21;

export function wholeUtterance(name, engine, model, { frames, ivector }) {
  const features = engine.tensor(frames);
  const options = { frameSubsamplingFactor: SUBSAMPLING, ivector: engine.tensor(ivector) };
  return allocating(name, () => model.compute(features, options));
}

function openStream(engine, model, ivector) {
  return engine.scope(() =>
    model.stream({ frameSubsamplingFactor: SUBSAMPLING, framesPerChunk: PUSH_FRAMES, ivector: engine.tensor(ivector) }),
  );
}

/** The rows of a matrix on the host from `start`, as many as `count` if it has them. */
export function someFrames({ rows, cols, data }, start, count) {
  const end = Math.min(start + count, rows);
  return { rows: end - start, cols, data: data.subarray(start * cols, end * cols) };
}

/** As from a microphone: each piece is uploaded and pushed on its own. Returns all the output, joined. */
export function streamUtterance(engine, model, { frames, ivector }) {
  const stream = openStream(engine, model, ivector);
  const out = engine.scope(() => {
    const pieces = [];
    for (let start = 0; start < frames.rows; start += PUSH_FRAMES) {
      pieces.push(stream.push(engine.tensor(someFrames(frames, start, PUSH_FRAMES))));
    }
    return engine.concat([...pieces, stream.end()]);
  });
  stream.dispose();
  return out;
}

/**
 * Streams in mid-speech, past their start-up. Each run pushes `count` frames to them all at once, and returns the last one's
 * output. The work is in seconds of speech.
 */
export function streamsTogether(name, engine, model, { frames, ivector }, { streams: length, count }) {
  const streams = Array.from({ length }, () => openStream(engine, model, ivector));
  const push = (piece) => engine.scope(() => Stream.pushAll(streams, Array(length).fill(piece)).at(-1));
  const lead = streams[0].latency + 1;
  push(engine.tensor(someFrames(frames, 0, lead))).dispose();
  const piece = engine.tensor(someFrames(frames, lead, count));
  return { ...allocating(name, () => push(piece)), work: (length * piece.shape[0]) / 100 };
}
