/** Training-mode masks cannot be compared with Kaldi's number by number, so these tests look at their distributions. */

import { describe, expect, test } from "vitest";
import { createJsBackend } from "../../src/backend/js/backend.js";
import { frames, linkRows, makeComponent, range, runComponent } from "../support/run-component.js";

const backend = createJsBackend();

/** The mask, as a list of rows, after a check that backward applies the same one. */
function draw(line, indexes, { seed = 0, dropout = "train" } = {}) {
  const component = makeComponent(line);
  const dim = component.outputDim;
  const ones = new Float32Array(indexes.length * dim).fill(1);
  const options = { input: ones, outputDeriv: ones, dropout, seed, inPlace: true };
  const { output, inputDeriv } = runComponent(backend, component, linkRows(component, indexes), options);
  if (!component.visitInputs) expect(inputDeriv.every((value, i) => value === output[i])).toBe(true);
  return indexes.map((_, row) => [...output.subarray(row * dim, (row + 1) * dim)]);
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const zeros = (values) => values.filter((value) => value === 0).length;
const distinct = (values) => [...new Set(values)].sort((a, b) => a - b);
const batch = (sequences) => frames(sequences, [0]);

/** The runs of equal values, as [value, length]. */
function runsOf(values) {
  const runs = [];
  for (const value of values) {
    if (runs.at(-1)?.[0] === value) runs.at(-1)[1]++;
    else runs.push([value, 1]);
  }
  return runs;
}

test.each([
  ["Dropout dim=4 dropout-proportion=0.25", 0.75],
  ["DropoutMask output-dim=4 dropout-proportion=0.25", 0.75],
  ["DropoutMask output-dim=4 dropout-proportion=0.25 continuous=true", 1],
  ["GeneralDropout dim=4 dropout-proportion=0.25", 1],
  ["GeneralDropout dim=4 specaugment-max-proportion=0.5", 1],
  ["SpecAugmentTimeMask dim=4", 1],
])("%s is %d in test mode, and follows the seed in training", (line, value) => {
  const indexes = frames(20, range(0, 5));
  expect(distinct(draw(line, indexes, { dropout: "test" }).flat())).toEqual([value]);
  expect(draw(line, indexes)).toEqual(draw(line, indexes));
  expect(draw(line, indexes, { seed: 1 })).not.toEqual(draw(line, indexes));
});

test.each([
  ["Dropout dim=20 dropout-proportion=0.25", 0.25, [0, 1]],
  ["Dropout dim=20 dropout-proportion=0", 0, [1]],
  ["Dropout dim=20 dropout-proportion=1", 1, [0]],
  ["DropoutMask output-dim=20 dropout-proportion=0.25", 0.25, [0, 1]],
  ["GeneralDropout dim=20 dropout-proportion=0.75", 0.75, [0, 4]],
  ["GeneralDropout dim=20 dropout-proportion=1", 1, [0]],
])("%s zeros %d of the values", (line, proportion, levels) => {
  const values = draw(line, batch(500)).flat();
  expect(distinct(values)).toEqual(levels);
  expect(Math.abs(zeros(values) / values.length - proportion)).toBeLessThan(0.015);
});

test.each(["GeneralDropout dim=20", "DropoutMask output-dim=20"])("%s can be continuous", (line) => {
  const values = draw(`${line} dropout-proportion=0.2 continuous=true`, batch(500)).flat();
  expect(Math.min(...values)).toBeCloseTo(0.6, 2);
  expect(Math.max(...values)).toBeCloseTo(1.4, 2);
  expect(mean(values)).toBeCloseTo(1, 1.7);
});

test("per-frame dropout takes whole rows", () => {
  const rows = draw("Dropout dim=3 dropout-proportion=0.3 dropout-per-frame=true", frames(2, range(0, 2000)));
  expect(distinct(rows.map(zeros))).toEqual([0, 3]);
  expect(mean(rows.map(([value]) => value))).toBeCloseTo(0.7, 1.3);
});

test("the first two LSTM gates are never dropped together", () => {
  const rows = draw("DropoutMask output-dim=3 dropout-proportion=0.4", batch(4000));
  expect(rows.filter(([i, f]) => i + f === 0)).toEqual([]);
  for (const gate of [0, 1, 2]) expect(mean(rows.map((row) => row[gate]))).toBeCloseTo(0.6, 1.3);
});

test.each([
  [0, 3],
  [4, 9],
])("with time-period=%d, blocks and frames share %d masks", (period, count) => {
  const indexes = frames(3, range(-4, 5)).reverse();
  const rows = draw(`GeneralDropout dim=6 block-dim=3 continuous=true time-period=${period}`, indexes);
  for (const row of rows) expect(row.slice(3)).toEqual(row.slice(0, 3));
  const labelled = rows.map((row, i) => `${indexes[i][0]} ${period && Math.floor(indexes[i][1] / period)} ${row}`);
  expect([new Set(rows.map(String)).size, new Set(labelled).size]).toEqual([count, count]);
});

describe("SpecAugment over frequency", () => {
  const bands = (row) => row.filter((value, bin) => value === 0 && row.at(bin - 1) === 1).length;

  test.each([1, 2, 3])("zeros 0 to 5 of 10 bins, all equally often, in up to %d regions", (regions) => {
    const line = `GeneralDropout dim=10 specaugment-max-proportion=0.5 specaugment-max-regions=${regions}`;
    const rows = draw(line, batch(3000));
    expect(distinct(rows.flat())).toEqual([0, 1]);
    expect(distinct(rows.map(zeros))).toEqual(range(0, 6));
    expect(mean(rows.map(zeros))).toBeCloseTo(2.5, 0.7);
    for (const bin of range(0, 10)) expect(mean(rows.map((row) => row[bin]))).toBeCloseTo(0.75, 1.2);
    const most = Math.max(...rows.map(bands));
    if (regions === 1) expect(most).toBe(1);
    else expect(most).toBeGreaterThanOrEqual(regions);
  });
});

describe("SpecAugment over time", () => {
  const line = "SpecAugmentTimeMask dim=1 zeroed-proportion=0.25 time-mask-max-frames=3";

  test("alternates 1 to 3 zeroed frames with 1 to 9 kept ones, whatever the order of the rows", () => {
    const [sequences, length] = [300, 64];
    const indexes = frames(
      sequences,
      range(0, length).map((i) => 3 * ((i * 27) % length) - 20),
    );
    const masks = range(0, sequences).map(() => []);
    draw(line, indexes).forEach(([value], row) => {
      masks[indexes[row][0]][(indexes[row][1] + 20) / 3] = value;
    });
    const whole = masks.flatMap((mask) => runsOf(mask).slice(0, -1));
    const lengths = (kept) => whole.filter(([value]) => value === kept).map(([, count]) => count);
    expect([distinct(lengths(0)), distinct(lengths(1))]).toEqual([range(1, 4), range(1, 10)]);
    expect(mean(lengths(0))).toBeCloseTo(2, 1);
    expect(mean(lengths(1))).toBeCloseTo(5, 0.3);
  });

  test("keeps the first frame of a quarter of the sequences, as Kaldi does", () => {
    expect(mean(draw(line, batch(4000)).flat())).toBeCloseTo(0.25, 1.3);
  });

  test("draws enough runs when each has one frame", () => {
    const shortest = "SpecAugmentTimeMask dim=1 zeroed-proportion=0.5 time-mask-max-frames=1";
    for (const length of [7, 8, 9]) {
      const mask = draw(shortest, frames(8, range(0, length))).flat();
      expect(mask.slice(8)).toEqual(mask.slice(0, -8).map((value) => 1 - value));
    }
  });
});
