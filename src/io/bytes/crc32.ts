/** Row r has the remainder of each byte that r more bytes follow, so that eight can be taken at once. */
const TABLE = new Int32Array(8 * 256);
for (let byte = 0; byte < 256; byte++) {
  for (let row = 0, remainder = byte; row < 8; row++) {
    for (let bit = 0; bit < 8; bit++) remainder = (remainder >>> 1) ^ (remainder & 1 ? 0xedb88320 : 0);
    TABLE[256 * row + byte] = remainder;
  }
}

/** The checksum of gzip and zip, which fflate writes but does not verify. Pass the last result to continue. */
export function crc32(bytes: Uint8Array, previous = 0): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let crc = ~previous;
  let at = 0;
  for (; at + 8 <= bytes.length; at += 8) {
    crc = remainderOf(crc ^ view.getInt32(at, true), 4) ^ remainderOf(view.getInt32(at + 4, true), 0);
  }
  for (; at < bytes.length; at++) crc = TABLE[(crc ^ bytes[at]) & 0xff] ^ (crc >>> 8);
  return ~crc >>> 0;
}

/** Of four bytes that `following` more come after. */
function remainderOf(word: number, following: number): number {
  const row = 256 * following;
  return (
    TABLE[row + 768 + (word & 0xff)] ^
    TABLE[row + 512 + ((word >>> 8) & 0xff)] ^
    TABLE[row + 256 + ((word >>> 16) & 0xff)] ^
    TABLE[row + (word >>> 24)]
  );
}
