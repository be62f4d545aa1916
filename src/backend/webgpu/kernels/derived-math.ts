/** The rarer functions, built on math.ts by the methods of assembly/kernels/math/. Only shaders that call one include them. */

export const DERIVED_MATH = /* wgsl */ `
  const PI = 3.141592653589793;

  fn copysign(x: f32, source: f32) -> f32 { return flipBySign(fromBits(sizeBits(x)), source); }
  fn isInfinite(x: f32) -> bool { return sizeBits(x) == 0x7f800000u; }

  fn nextafter(x: f32, goal: f32) -> f32 {
    if !areOrdered(x, goal) { return notANumber(); }
    if x == goal { return goal; }
    if sizeBits(x) == 0 { return flipBySign(fromBits(1), goal); }
    return bitcast<f32>(bitcast<i32>(x) + select(-1, 1, (x < goal) == (bitcast<i32>(x) > 0)));
  }

  fn tangent(x: f32) -> f32 { return quotient(sine(x), cosine(x)); }

  fn expm1(x: f32) -> f32 {
    if isNan(x) || sizeBits(x) == 0 { return x; }
    if abs(x) > 20 { return exponential(x) - 1; }
    let n = round(x * LOG2_E);
    let scale = twoTo(i32(n));
    return fma(scale, expTail(minusLn2Times(x, n)), fenced(scale - 1));
  }

  fn log1p(x: f32) -> f32 {
    let sum = fenced(1 + x);
    if sum <= 0 || !isFinite(sum) { return logarithm(sum); }
    return copysign(logarithm(sum) + fenced(x - fenced(sum - 1)) / sum, x);
  }

  // The logarithm of 2 is high + low, and that of e is scale.
  fn logInBase(x: f32, high: f32, low: f32, scale: f32) -> f32 {
    if bitcast<i32>(x) <= 0 || !isFinite(x) { return logarithm(x); }
    let parts = logParts(x);
    return fma(parts.x, high, fenced(fma(parts.x, low, parts.y * scale)));
  }

  fn logTwo(x: f32) -> f32 { return logInBase(x, 1, 0, LOG2_E); }
  fn logTen(x: f32) -> f32 { return logInBase(x, 0.301025390625, 4.605038981195214e-6, 0.4342944819032518); }

  fn logAddExp(a: f32, b: f32) -> f32 {
    return greatest(a, b) + log1p(exponential(select(-abs(a - b), 0, a == b)));
  }

  fn halfSum(x: f32, isOdd: bool) -> f32 {
    if abs(x) > 80 {
      let root = exponential(abs(x) / 2);
      return fenced(root / 2) * root;
    }
    let t = expm1(abs(x));
    let e = fenced(t + 1);
    return (select(e, t, isOdd) + quotient(select(1, t, isOdd), e)) / 2;
  }

  fn hyperbolicSine(x: f32) -> f32 { return copysign(halfSum(x, true), x); }
  fn hyperbolicCosine(x: f32) -> f32 { return halfSum(x, false); }

  fn logOfSum(x: f32, rest: f32) -> f32 { return log1p(x + select(rest, 0, x > 1e18)) + select(0, LN_2, x > 1e18); }
  fn areaSine(x: f32) -> f32 { return copysign(logOfSum(abs(x), quotient(x * x, 1 + squareRoot(1 + x * x))), x); }

  fn areaCosine(x: f32) -> f32 {
    return select(logOfSum(fenced(x - 1), squareRoot(x - 1) * squareRoot(x + 1)), notANumber(), x < 1);
  }

  fn areaTangent(x: f32) -> f32 { return copysign(log1p(quotient(2 * abs(x), 1 - abs(x))) / 2, x); }

  fn angleOf(y: f32, x: f32) -> f32 {
    if !areOrdered(x, y) { return notANumber(); }
    let sizes = vec2(sizeBits(y), sizeBits(x));
    var t = quotient(fromBits(min(sizes.x, sizes.y)), fromBits(max(sizes.x, sizes.y)));
    if sizes.x == sizes.y { t = f32(sizes.x != 0); }
    let isTurned = t > 0.41421356;
    if isTurned { t = quotient(t - 1, t + 1); }
    let z = t * t;
    let tail = -0.333333318 + z * (0.199995402 + z * (-0.142639464 + z * (0.107436316 + z * -0.0645159726)));
    var angle = fenced(t + t * z * tail) + select(0, PI / 4, isTurned);
    if sizes.x > sizes.y { angle = PI / 2 - angle; }
    return flipBySign(select(angle, PI - angle, bitcast<i32>(x) < 0), y);
  }

  fn otherLeg(x: f32) -> f32 { return select(squareRoot(fenced(1 - x) * fenced(1 + x)), notANumber(), abs(x) > 1); }

  fn hypot(a: f32, b: f32) -> f32 {
    if isInfinite(a) || isInfinite(b) { return infinity(); }
    let size = max(abs(a), abs(b));
    let scale = select(select(1, 0x1p90f, size < 1e-15), 0x1p-70f, size > 1e15);
    let legs = vec2(fenced(a * scale), fenced(b * scale));
    return quotient(squareRoot(dot(legs, legs)), scale);
  }

  // With the sign of a. It is long division of the significands, so it is exact.
  fn truncatedRest(a: f32, b: f32) -> f32 {
    if !isFinite(a) || isNan(b) || !(abs(b) > 0) { return notANumber(); }
    if sizeBits(a) < sizeBits(b) { return a; }
    let divisor = u32(significand(b));
    var rest = u32(significand(a)) % divisor;
    for (var left = exponentBits(a) - exponentBits(b); left > 0; left -= 8) { rest = (rest << u32(min(left, 8))) % divisor; }
    return flipBySign(timesTwoTo(f32(rest), exponentBits(b) - 150), a);
  }

  fn remainder(a: f32, b: f32) -> f32 {
    let rest = truncatedRest(a, b);
    return copysign(rest + select(0, b, flipBySign(rest, b) < 0), b);
  }

  fn floorDivide(a: f32, b: f32) -> f32 {
    let plain = quotient(a, b);
    if b == 0 || (isFinite(a) && abs(plain) > 0x1p24f) { return plain; }
    let rest = truncatedRest(a, b);
    if isNan(rest) { return rest; }
    // A quotient that was rounded up to an integer is one too large. Then the rest is more than half of b.
    let size = floor(abs(plain)) - f32(abs(plain) == floor(abs(plain)) && 2 * abs(rest) > abs(b));
    return copysign(size + f32(flipBySign(rest, b) < 0), plain);
  }

  fn integerQuotient(a: i32, b: i32) -> i32 { return select(a / b - i32((a ^ b) < 0 && a / b * b != a), 0, b == 0); }
`;
