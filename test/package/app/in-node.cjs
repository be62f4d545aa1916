const { createEngine } = require("stridewise");

for (const entry of ["audio", "io", "linalg", "nn", "fft", "nnet", "node", "speech", "train", "vosk"])
  require(`stridewise/${entry}`);
import("stridewise").then((imported) => {
  require("node:assert").equal(imported.createEngine, createEngine);
  return import("./in-node.js");
});
