/** The two language models of a model's `rescore/`, checked against its words. */

import { ShapeError } from "../../base/errors.js";
import { ARC } from "../fst/fst.js";
import { labelsOf } from "../fst/graph.js";
import { readFst } from "../fst/read.js";
import type { Symbols } from "../fst/symbols.js";
import { ConstArpa } from "../rescoring/const-arpa.js";
import { GraphLm } from "../rescoring/graph-lm.js";
import type { LanguageModels } from "../rescoring/rescore.js";
import { parseFile, parseOptionalFile } from "./files.js";
import { type ModelFolder, PATHS } from "./layout.js";

const MISFIT = "The language model was made for another vocabulary";

export function readRescoring(folder: ModelFolder, words: Symbols): LanguageModels | undefined {
  const large = parseOptionalFile(folder, PATHS.largeLm, (bytes) => {
    const model = ConstArpa.read(bytes);
    const keys = [...words.keys()].filter((key) => words.get(key) === "<s>");
    if (keys.length === 0 || keys.includes(model.sentenceStart)) return model;
    throw new ShapeError(`${MISFIT}: its <s> is word ${model.sentenceStart}, and the graph's is ${keys[0]}`);
  });
  if (!large) return undefined;
  return parseFile(folder, PATHS.smallLm, (bytes) => {
    const { fst } = readFst(bytes);
    const missing = labelsOf(fst, ARC.output).find((label) => !words.has(label));
    if (missing !== undefined) throw new ShapeError(`${MISFIT}: the table of words has no number ${missing}`);
    return { small: new GraphLm(fst), large };
  });
}
