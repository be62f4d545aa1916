// Blurs or sharpens a PNG image, or finds its edges. It needs `npm install fast-png`.
//
//     node examples/image-filter.mjs blur|sharpen|edges IN.png OUT.png
//
// In a page, give `engine.tensor` the canvas's `ImageData` instead, and make a new one of the pixels that `read` gives.

import { readFileSync, writeFileSync } from "node:fs";
import { convertIndexedToRgb, decode, encode } from "fast-png";
import { createEngine } from "stridewise";
import { conv2d } from "stridewise/nn";

const engine = await createEngine();

/** Applies a square filter to each plane of [channels, height, width]. Past the border, the edge goes on. */
function convolve(planes, filter) {
  const [channels, size] = [planes.shape[0], filter.shape[0]];
  const reach = [(size - 1) / 2, (size - 1) / 2];
  const padded = planes.pad([[0, 0], reach, reach], { mode: "edge" });
  return conv2d(padded, filter.expand([channels, 1, size, size]), { groups: channels });
}

const outer = (column, row) => engine.tensor(column).unsqueeze(1).mul(engine.tensor(row));
const gaussian = outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]).div(256);
const sobel = outer([1, 2, 1], [-1, 0, 1]).div(4);

const FILTERS = new Map([
  ["blur", (planes) => convolve(planes, gaussian)],
  ["sharpen", (planes) => planes.mul(2).sub(convolve(planes, gaussian))],
  ["edges", (planes) => convolve(planes, sobel).hypot(convolve(planes, sobel.t()))],
]);

/** A uint8 tensor of [height, width, channels]. */
function readImage(path) {
  const png = decode(readFileSync(path));
  if (png.palette && png.channels === 1) return engine.tensor({ ...png, data: convertIndexedToRgb(png) });
  if (png.depth < 8) throw new Error(`${path} has ${png.depth}-bit greys. Save it with 8 or 16 bits`);
  return png.depth === 8 ? engine.tensor(png) : engine.tensor(png).div(257).cast("uint8");
}

async function main([name, input, output, extra]) {
  if (!FILTERS.has(name) || !output || extra)
    throw new Error("Usage: image-filter.mjs blur|sharpen|edges IN.png OUT.png");
  const image = readImage(input);
  const [height, width, channels] = image.shape;
  // This is a view, so writing to it changes the image's colours and leaves any alpha alone. The copy rounds and saturates.
  const planes = image.narrow(2, 0, channels < 3 ? 1 : 3).permute([2, 0, 1]);
  planes.copyFrom(FILTERS.get(name)(planes));
  writeFileSync(output, encode({ width, height, channels, data: await image.read() }));
}

await main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
