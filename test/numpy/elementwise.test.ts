import { replay } from "./replay.js";

/** The signs are recorded too, since the comparison does not tell −0 from 0. */
const withSigns =
  (name) =>
  (x, ...args) => {
    const result = x[name](...args);
    return [result, result.signbit()];
  };

replay("elementwise", new Proxy({}, { get: (_, name) => withSigns(name) }));
