/**
 * Decodes an embedded WebAssembly module, which is in lowercase hexadecimal. Base 64 would be shorter, but it hides
 * repeats from gzip, and so is 40% larger on the way to a browser.
 */
export function fromHex(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length / 2);
  for (let i = 0; i < bytes.length; i++) {
    // "0" to "9" are 0x30 to 0x39, and "a" to "f" are 0x61 to 0x66.
    const high = text.charCodeAt(2 * i);
    const low = text.charCodeAt(2 * i + 1);
    bytes[i] = 16 * ((high & 15) + 9 * (high >> 6)) + (low & 15) + 9 * (low >> 6);
  }
  return bytes;
}
