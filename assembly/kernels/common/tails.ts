/**
 * The end of a row is computed as a whole vector, since kernels may read past it, and the surplus lanes are
 * dropped. So there is no scalar code that could round differently. `bytes` is what is left of the row.
 */

@inline
export function storeUpTo(address: usize, value: v128, bytes: isize): void {
  if (bytes >= 16) {
    v128.store(address, value);
  } else if (bytes == 4) {
    v128.store_lane<u32>(address, value, 0);
  } else {
    v128.store_lane<u64>(address, value, 0);
    if (bytes == 12) v128.store_lane<u32>(address, value, 2, 8);
  }
}

/** `value`, with the lanes of `filler` past the end. */
@inline
export function fillPast(value: v128, bytes: isize, filler: v128): v128 {
  return v128.bitselect(value, filler, i32x4.lt_s(i32x4(0, 4, 8, 12), i32x4.splat(<i32>bytes)));
}
