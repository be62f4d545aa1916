/** Wave files in every layout, built field by field. */

/** Multiples of 256, so that 8 bits hold them too. */
export const SOUND = [0, 256, -256, 12800, 32512, -32768];

export function field(value, bytes, big) {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntLE(value, 0, bytes);
  return big ? buffer.reverse() : buffer;
}

export function chunk(name, body, { size = body.length, pad = true, big = false } = {}) {
  return Buffer.concat([Buffer.from(name), field(size, 4, big), body, Buffer.alloc(pad ? body.length % 2 : 0)]);
}

function encode(value, tag, bytes, big) {
  const buffer = Buffer.alloc(bytes);
  if (tag === 3) buffer[bytes === 4 ? "writeFloatLE" : "writeDoubleLE"](value / 32768);
  else if (bytes === 1) buffer[0] = value / 256 + 128;
  else buffer.writeIntLE(value * 256 ** (bytes - 2), 0, bytes);
  return big ? buffer.reverse() : buffer;
}

export function wave(options = {}) {
  const { tag = 1, bits = 16, channels = [SOUND], rate = 8000, big = false, before = [], after = [] } = options;
  const bytes = Math.ceil(bits / 8);
  const block = options.block ?? bytes * channels.length;
  const head = [options.extensible ? 0xfffe : tag, channels.length, rate, rate * block, block, bits];
  const fields = head.map((value, i) => field(value, i === 2 || i === 3 ? 4 : 2, big));
  if (options.extensible) {
    fields.push(
      field(22, 2, big),
      field(bits, 2, big),
      field(4, 4, big),
      // As SoX writes it: in a big-endian file, only the first two bytes are swapped.
      field(tag, 2, big),
      field(0, 2),
      Buffer.from("00001000800000aa00389b71", "hex"),
    );
  }
  const data =
    options.data ?? Buffer.concat(channels[0].flatMap((_, i) => channels.map((c) => encode(c[i], tag, bytes, big))));
  const chunks = [chunk("fmt ", Buffer.concat(fields), { big }), chunk("data", data, { size: options.dataSize, big })];
  const body = Buffer.concat([Buffer.from("WAVE"), ...before, chunks[0], ...before, chunks[1], ...after]);
  return chunk(options.container ?? (big ? "RIFX" : "RIFF"), body, { size: options.riffSize, pad: false, big });
}
