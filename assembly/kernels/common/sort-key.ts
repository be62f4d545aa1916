/**
 * An unsigned integer of T's width that sorts as the value does: −0 equals 0, and NaN is the greatest.
 * A `flip` of −1 reverses the order of the numbers, and leaves NaN where it is.
 */
@inline
export function sortKey<T>(value: T, flip: i32): u64 {
  if (!isFloat<T>()) return <u32>(<i32>value ^ i32.MIN_VALUE ^ flip);
  if (sizeof<T>() == 4) {
    const bits = reinterpret<i32>(<f32>value + 0);
    return <u32>select<i32>(bits ^ ((bits >> 31) | i32.MIN_VALUE) ^ flip, -1, value == value);
  }
  const bits = reinterpret<i64>(<f64>value + 0);
  return select<i64>(bits ^ ((bits >> 63) | i64.MIN_VALUE) ^ <i64>flip, -1, value == value);
}
