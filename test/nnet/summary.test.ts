import { expect, test } from "vitest";
import { parseConfig } from "../../src/nnet/model/config.js";
import { readModelFile, writeModelFile } from "../../src/nnet/model/model-file.js";
import { summarizeNetwork } from "../../src/nnet/model/summary.js";
import { configHolding } from "../support/sample-networks.js";

test("a summary gives the average derivatives as Kaldi's get_saturation.pl reads them", () => {
  const network = parseConfig(configHolding(["Tanh dim=2", "LstmNonlinearity cell-dim=1"]));
  const averages = ["[ 0.25 0.75 ]", "[\n 0.1\n 0.2\n 0.3\n 0.4\n 0.5 ]"];
  const text = Buffer.from(writeModelFile({ network }, { binary: false }))
    .toString()
    .replace(/(?<=<DerivAvg>)[^<]*/g, () => ` ${averages.shift()} `);
  const [tanh, lstm] = summarizeNetwork(readModelFile(text).network).filter((line) => line.startsWith("component "));
  expect(tanh).toContain("deriv-avg=[mean=0.5, stddev=0.25]");
  expect(
    Array.from(lstm.matchAll(/(\w+)=\{ deriv-avg=\[mean=([^,]+),/g), ([, gate, mean]) => `${gate} ${mean}`),
  ).toEqual(["i_t_sigmoid 0.1", "f_t_sigmoid 0.2", "c_t_tanh 0.3", "o_t_sigmoid 0.4", "m_t_tanh 0.5"]);
});
