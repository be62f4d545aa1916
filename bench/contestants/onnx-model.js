// Writes the protocol buffer of an ONNX model. The keys below are the field numbers of onnx.proto.

const FLOAT = 1;
const IR_VERSION = 8;
/** From this version on, the softmaxes work along the last axis by default. */
const OPSET = 13;

const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);

/** A field is an integer, a string, bytes, or an array of those if it repeats. */
function message(fields) {
  const parts = Object.entries(fields).flatMap(([number, values]) =>
    [values].flat().flatMap((value) => {
      if (typeof value === "number") return [varint(number << 3), varint(value)];
      const bytes = typeof value === "string" ? new TextEncoder().encode(value) : value;
      return [varint((number << 3) | 2), varint(bytes.length), bytes];
    }),
  );
  const bytes = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const part of parts) {
    bytes.set(part, offset);
    offset += part.length;
  }
  return bytes;
}

function valueInfo(name, dims) {
  const shape = message({ 1: dims.map((dim) => message({ 1: dim })) });
  return message({ 1: name, 2: message({ 1: message({ 1: FLOAT, 2: shape }) }) });
}

const initializer = (name, { rows, cols, data }) =>
  message({ 1: [rows, cols], 2: FLOAT, 8: name, 9: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) });

/** y = operator(x), or y = operator(x, constant). */
export function oneNodeModel(operator, input, constant) {
  const graph = message({
    1: message({ 1: constant ? ["x", "constant"] : "x", 2: "y", 4: operator }),
    2: operator,
    5: constant ? initializer("constant", constant) : [],
    11: valueInfo("x", [input.rows, input.cols]),
    12: valueInfo("y", [input.rows, (constant ?? input).cols]),
  });
  return message({ 1: IR_VERSION, 7: graph, 8: message({ 2: OPSET }) });
}
