import * as linalg from "../../src/entries/linalg.js";
import { replay } from "./replay.js";

/** JSON has no infinities, so those orders are recorded as strings. */
const withOrder =
  (norm) =>
  (a, { ord, ...rest }) =>
    norm(a, { ord: /Infinity/.test(ord) ? Number(ord) : ord, ...rest });

const functions = { ...linalg, vectorNorm: withOrder(linalg.vectorNorm), matrixNorm: withOrder(linalg.matrixNorm) };

replay("linalg", functions);
