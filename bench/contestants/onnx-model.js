// Writes the protocol buffer of an ONNX model. The keys below are the field numbers of onnx.proto.

const FLOAT = 1;
const INT8 = 3;
const FLOAT_ATTRIBUTE = 1;
const INT_ATTRIBUTE = 2;
const IR_VERSION = 8;
/** From this version on, the softmaxes work along the last axis by default. */
const OPSET = 13;
/** The domain of onnxruntime's own fused operators. */
export const MICROSOFT = "com.microsoft";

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

const initializer = ([name, { shape, data }]) =>
  message({
    1: shape,
    2: data instanceof Int8Array ? INT8 : FLOAT,
    8: name,
    9: new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
  });

function attribute([name, value]) {
  if (Number.isInteger(value)) return message({ 1: name, 3: value, 20: INT_ATTRIBUTE });
  // The value is a field of 32 bits, which `message` does not write.
  const bits = new Uint8Array(Float32Array.of(value).buffer);
  return Uint8Array.of(...message({ 1: name, 20: FLOAT_ATTRIBUTE }), (2 << 3) | 5, ...bits);
}

/**
 * A model from "x" to "y". A node is `{ operator, inputs, output, attributes, domain }`, and `constants` has a
 * `{ shape, data }` for each name.
 */
export function graphModel(nodes, constants, inputShape, outputShape) {
  const graph = message({
    1: nodes.map(({ operator, inputs, output, attributes = {}, domain = "" }) =>
      message({ 1: inputs, 2: output, 4: operator, 5: Object.entries(attributes).map(attribute), 7: domain }),
    ),
    2: "graph",
    5: Object.entries(constants).map(initializer),
    11: valueInfo("x", inputShape),
    12: valueInfo("y", outputShape),
  });
  return message({ 1: IR_VERSION, 7: graph, 8: [message({ 2: OPSET }), message({ 1: MICROSOFT, 2: 1 })] });
}

/** y = operator(x), or y = operator(x, constant). */
export function oneNodeModel(operator, input, constant) {
  return graphModel(
    [{ operator, inputs: constant ? ["x", "constant"] : ["x"], output: "y" }],
    constant ? { constant: { shape: [constant.rows, constant.cols], data: constant.data } } : {},
    [input.rows, input.cols],
    [input.rows, (constant ?? input).cols],
  );
}
