// Getting data in and out: images, and files of types that tensors do not have. Each is timed against plain copies.

import { readSafetensors } from "stridewise/io";

const [WIDTH, HEIGHT] = [1280, 720];
const COUNT = 5_000_000;

function image() {
  return { width: WIDTH, height: HEIGHT, data: new Uint8ClampedArray(4 * WIDTH * HEIGHT).map((_, i) => i % 251) };
}

function brighten(pixels) {
  const out = new Uint8ClampedArray(pixels.length);
  for (let i = 0; i < out.length; i++) out[i] = 1.25 * pixels[i];
  return out;
}

const contestant = (name, run) => ({ name, run, read: (values) => values });

function safetensorsOf(dtype, elements) {
  const entry = { dtype, shape: [COUNT], data_offsets: [0, elements.byteLength] };
  const header = new TextEncoder().encode(JSON.stringify({ x: entry }).padEnd(120));
  const bytes = new Uint8Array(128 + elements.byteLength);
  bytes[0] = header.length;
  bytes.set(header, 8);
  bytes.set(new Uint8Array(elements.buffer), 128);
  return bytes;
}

/** Every file holds the integers 128 + (i % 128), which all these types have. `store` gives the element for i % 128. */
function reading(name, dtype, type, store) {
  return {
    name: `transfer/read-${name}`,
    async measure(context) {
      const files = [
        [name, dtype, new type(COUNT).map((_, i) => store(i % 128))],
        ["float32", "F32", new Float32Array(COUNT).map((_, i) => 128 + (i % 128))],
      ];
      const [ours, plain] = files.map(([label, code, elements]) => {
        const file = safetensorsOf(code, elements);
        return contestant(label, () => readSafetensors(file).get("x").data);
      });
      return [(await context.race([ours, plain])).time(ours, plain, 4)];
    },
  };
}

export const transfer = [
  {
    name: "transfer/image-in-and-out",
    async measure(context) {
      const [engine, input] = [await context.engine(), image()];
      const kept = new Uint8ClampedArray(input.data.length);
      const ours = contestant("stridewise", () => engine.scope(() => engine.tensor(input).toTypedArray()));
      const copies = contestant("two copies", () => {
        kept.set(input.data);
        return kept.slice();
      });
      return [(await context.race([ours, copies])).time(ours, copies, 1.5)];
    },
  },
  {
    name: "transfer/image-brightened",
    async measure(context) {
      const [engine, input] = [await context.engine(), image()];
      const ours = contestant("stridewise", () =>
        engine.scope(() => engine.tensor(input).mul(1.25).toTypedArray({ dtype: "uint8" })),
      );
      const loop = contestant("hand-written loop", () => brighten(input.data));
      return [(await context.race([ours, loop])).speed(ours, loop, 1)];
    },
  },
  reading("float16", "F16", Uint16Array, (i) => 0x5800 + 8 * i),
  reading("bfloat16", "BF16", Uint16Array, (i) => 0x4300 + i),
  reading("int64", "I64", BigInt64Array, (i) => BigInt(128 + i)),
];
