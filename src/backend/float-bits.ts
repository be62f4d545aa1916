const FLOAT = new Float32Array(1);
const BITS = new Int32Array(FLOAT.buffer);

/** The bits of the nearest float32, as a signed word. */
export function float32Bits(value: number): number {
  FLOAT[0] = value;
  return BITS[0];
}
