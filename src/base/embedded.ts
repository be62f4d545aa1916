/**
 * WebAssembly modules as ASCII strings, which no bundler can lose. The 90 commonest bytes take one character each and the
 * others two, so gzip finds the same repeats as in the module itself. Hexadecimal gzips 12% larger, and base 64 over 50%.
 *
 * A text is a list of numbers below 256: the bytes from commonest to rarest, and then each byte's place in that order.
 */

const FIRST_CHARACTER = 35;
const CHARACTERS = 92;
const SHORT_NUMBERS = 90;

export function embed(bytes: Uint8Array): string {
  const counts = new Uint32Array(256);
  for (const byte of bytes) counts[byte]++;
  const order = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
  const spell = (number: number) => {
    const rest = number - SHORT_NUMBERS;
    const digits = rest < 0 ? [number] : [SHORT_NUMBERS + Math.floor(rest / CHARACTERS), rest % CHARACTERS];
    return String.fromCharCode(...digits.map((digit) => FIRST_CHARACTER + digit));
  };
  return [...order, ...Array.from(bytes, (byte) => order.indexOf(byte))].map(spell).join("");
}

export function extract(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let i = 0; i < text.length; i++, length++) {
    let number = text.charCodeAt(i) - FIRST_CHARACTER;
    if (number >= SHORT_NUMBERS) {
      number = SHORT_NUMBERS + (number - SHORT_NUMBERS) * CHARACTERS + text.charCodeAt(++i) - FIRST_CHARACTER;
    }
    bytes[length] = length < 256 ? number : bytes[number];
  }
  return bytes.subarray(256, length);
}
