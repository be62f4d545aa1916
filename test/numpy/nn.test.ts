import * as nn from "../../src/entries/nn.js";
import { replay } from "./replay.js";

replay("nn", {
  ...nn,
  batchNorm(input, options) {
    return this.concat([nn.batchNorm(input, options).reshape([-1]), options.runningMean, options.runningVar]);
  },
});
