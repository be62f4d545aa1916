/**
 * Elementary functions, good to a few units in the last place. WGSL's own promise much less: sin and cos only 11 bits,
 * and only up to π; log no relative accuracy near 1; pow nothing for negative bases; and tanh may overflow.
 * Even 6 / 3 need not be 2, so quotients and square roots are corrected to the nearest float.
 *
 * NaN and infinity are made and tested by their bits, so they pass through wherever the device's arithmetic has them.
 */

export const MATH = /* wgsl */ `
  const LOG2_E = 1.4426950408889634;
  const LN_2 = 0.6931471805599453;
  // The first has few enough bits that its product with an exponent is exact.
  const LN_2_HIGH = 0.693359375;
  const LN_2_LOW = LN_2 - LN_2_HIGH;

  // A constant expression may not be NaN or infinite, but the result of a call may.
  fn fromBits(bits: u32) -> f32 { return bitcast<f32>(bits); }
  fn infinity() -> f32 { return fromBits(0x7f800000u); }
  fn notANumber() -> f32 { return fromBits(0x7fc00000u); }
  fn sizeBits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }
  fn isNan(x: f32) -> bool { return sizeBits(x) > 0x7f800000u; }
  fn isFinite(x: f32) -> bool { return sizeBits(x) < 0x7f800000u; }
  fn areOrdered(a: f32, b: f32) -> bool { return !isNan(a) && !isNan(b); }
  fn flipBySign(x: f32, source: f32) -> f32 { return fromBits(bitcast<u32>(x) ^ (bitcast<u32>(source) & 0x80000000u)); }

  fn least(a: f32, b: f32) -> f32 { return select(b, a, (a < b && !isNan(b)) || isNan(a)); }
  fn greatest(a: f32, b: f32) -> f32 { return select(b, a, (a > b && !isNan(b)) || isNan(a)); }

  fn exponentBits(x: f32) -> i32 { return i32(sizeBits(x) >> 23); }
  fn isNormal(exponent: i32) -> bool { return exponent > 0 && exponent < 255; }
  fn significand(x: f32) -> i32 { return (bitcast<i32>(x) & 0x7fffff) | 0x800000; }
  // The leading bit of the significand carries into the exponent.
  fn assemble(exponent: i32, digits: i32) -> f32 { return bitcast<f32>(((exponent - 1) << 23) + digits); }

  // In these two the device's answer is a first guess. Its remainder is small, so it is exact though the products wrap.
  fn quotient(a: f32, b: f32) -> f32 {
    let divisor = significand(b);
    let shift = u32(significand(a) < divisor);
    let dividend = significand(a) << shift;
    let exponent = exponentBits(a) - exponentBits(b) + 127 - i32(shift);
    if !(isNormal(exponentBits(a)) && isNormal(exponentBits(b)) && isNormal(exponent)) { return a / b; }
    var q = i32(f32(dividend) / f32(divisor) * 0x1p23f);
    var rest = (dividend << 23) - q * divisor;
    for (; 2 * rest > divisor; q++) { rest -= divisor; }
    for (; 2 * rest < -divisor; q--) { rest += divisor; }
    return flipBySign(flipBySign(assemble(exponent, q), a), b);
  }

  fn squareRoot(x: f32) -> f32 {
    if sizeBits(x) == 0 { return x; }
    if bitcast<i32>(x) < 0 || !isNormal(exponentBits(x)) { return sqrt(x); }
    let twiceExponent = exponentBits(x) + 127;
    let square = significand(x) << u32(twiceExponent & 1);
    var q = i32(sqrt(f32(square) * 0x1p23f));
    var rest = (square << 23) - q * q;
    for (; rest > q; q++) { rest -= 2 * q + 1; }
    for (; rest <= -q; q--) { rest += 2 * q - 1; }
    return assemble(twiceExponent >> 1, q);
  }

  fn twoTo(n: i32) -> f32 { return fromBits(u32(n + 127) << 23); }

  // In two steps, so that n may pass the range of an exponent.
  fn timesTwoTo(x: f32, n: i32) -> f32 { return fenced(x * twoTo(n / 2)) * twoTo(n - n / 2); }

  // exp(r) - 1, for |r| up to ln(2)/2.
  fn expTail(r: f32) -> f32 {
    let high = 1.0 / 120 + r * (1.0 / 720 + r * (1.0 / 5040 + r * (1.0 / 40320)));
    return fenced(r + r * r * (0.5 + r * (1.0 / 6 + r * (1.0 / 24 + r * high))));
  }

  fn minusLn2Times(x: f32, n: f32) -> f32 { return fenced(fma(n, -LN_2_LOW, fenced(fma(n, -LN_2_HIGH, x)))); }

  fn exponential(x: f32) -> f32 {
    let bounded = clamp(x, -110.0, 90.0);
    let n = round(bounded * LOG2_E);
    return select(timesTwoTo(1 + expTail(minusLn2Times(bounded, n)), i32(n)), x, isNan(x));
  }

  fn sigmoid(x: f32) -> f32 {
    let small = exponential(-abs(x));
    return quotient(select(1.0, small, x < 0), 1 + small);
  }

  fn hyperbolicTangent(x: f32) -> f32 {
    let twice = 2 * min(abs(x), 10.0);
    let n = round(twice * LOG2_E);
    let scale = twoTo(i32(n));
    let grown = fma(scale, expTail(minusLn2Times(twice, n)), fenced(scale - 1));
    return select(flipBySign(quotient(grown, grown + 2), x), x, isNan(x));
  }

  // With the polynomials of assembly/kernels/math/erf.ts.
  fn errorFunction(x: f32) -> f32 {
    let size = min(abs(x), 4.0);
    let z = size * size;
    let t = (size - 2) / (size + 2);
    let nearTail = -0.026854212 + z * (0.00518908742 + z * (-0.000801686429 + z * 7.87587506e-05));
    let near = 0.128379166 + z * (-0.376126267 + z * (0.112835947 + z * nearTail));
    let farTail = -0.0789683061 + t * (0.00373237176 + t * (0.00681114013 + t * -0.000837975439));
    let far = 0.255395676 + t * (-0.42718599 + t * (0.241658202 + t * farTail));
    return select(flipBySign(select(1 - exponential(-z) * far, size + size * fenced(near), size < 1), x), x, isNan(x));
  }

  // (e, log(m)), where the positive x is m * 2^e and m is within a factor of sqrt(2) of 1.
  fn logParts(x: f32) -> vec2f {
    let isSubnormal = sizeBits(x) < 0x00800000u;
    let bits = bitcast<i32>(select(x, f32(sizeBits(x)), isSubnormal));
    let e = (bits - 0x3f3504f3) >> 23;
    let f = fenced(bitcast<f32>(bits - (e << 23)) - 1);
    let s = f / (2 + f);
    let z = s * s;
    let series = z * (2.0 / 3 + z * (2.0 / 5 + z * (2.0 / 7 + z * (2.0 / 9))));
    return vec2f(f32(e - select(0, 149, isSubnormal)), f - s * (f - series));
  }

  fn logarithm(x: f32) -> f32 {
    if sizeBits(x) == 0 { return -infinity(); }
    if bitcast<i32>(x) < 0 { return notANumber(); }
    if !isFinite(x) { return x; }
    let parts = logParts(x);
    return fma(parts.x, LN_2_HIGH, fenced(fma(parts.x, LN_2_LOW, parts.y)));
  }

  // By squaring, so that results which can be exact are.
  fn integerPower(x: f32, y: f32) -> f32 {
    var result = 1.0;
    var square = x;
    for (var rest = u32(abs(y)); rest > 0; rest >>= 1) {
      if (rest & 1) == 1 { result *= square; }
      square *= square;
    }
    return select(result, quotient(1, result), y < 0);
  }

  fn positivePower(x: f32, y: f32) -> f32 {
    if x == 1 { return 1; }
    let parts = logParts(x);
    let fraction = y * (parts.y * LOG2_E);
    let estimate = y * (parts.x + parts.y * LOG2_E);
    if sizeBits(x) == 0 || !isFinite(x) || abs(estimate) > 200 { return select(0.0, infinity(), (x > 1) == (y > 0)); }
    // The products of the two halves of y with the exponent are exact.
    let high = fromBits(bitcast<u32>(y) & 0xfffff000u);
    let n = round(estimate);
    let rest = fma(fenced(y - high), parts.x, fenced(fma(high, parts.x, -n))) + fraction;
    return timesTwoTo(1 + expTail(rest * LN_2), i32(n));
  }

  fn power(x: f32, y: f32) -> f32 {
    let isInteger = y == floor(y);
    if isInteger && abs(y) <= 8 { return integerPower(x, y); }
    if x == 1 { return 1; }
    if isNan(x) || isNan(y) || (x < 0 && isFinite(x) && !isInteger) { return notANumber(); }
    let size = positivePower(abs(x), y);
    return select(size, flipBySign(size, x), isInteger && y * 0.5 != floor(y * 0.5));
  }

  // The upper half of the 64-bit product.
  fn multiplyHigh(a: u32, b: u32) -> u32 {
    let inner = (a >> 16) * (b & 0xffff) + (((a & 0xffff) * (b & 0xffff)) >> 16);
    let outer = (a & 0xffff) * (b >> 16) + (inner & 0xffff);
    return (a >> 16) * (b >> 16) + (inner >> 16) + (outer >> 16);
  }

  // The 32 bits of 2/pi from the given one on, counted from 32 before the binary point.
  fn twoOverPi(first: u32) -> u32 {
    const WORDS = array<u32, 8>(0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab);
    let shift = first % 32;
    return (WORDS[first / 32] << shift) | ((WORDS[first / 32 + 1] >> 1) >> (31 - shift));
  }

  // sin(|x| + turns * pi/2). The reduction is Payne and Hanek's, in integers, which no compiler may reorder.
  fn turnedSine(x: f32, turns: u32) -> f32 {
    if !isFinite(x) { return notANumber(); }
    var r = abs(x);
    var quadrant = turns;
    if r > 0.785 {
      let mantissa = u32(significand(x));
      let first = (sizeBits(x) >> 23) - 120;
      let middle = twoOverPi(first + 32);
      let low = mantissa * middle + multiplyHigh(mantissa, twoOverPi(first + 64));
      let high = mantissa * twoOverPi(first) + multiplyHigh(mantissa, middle) + u32(low < mantissa * middle);
      quadrant += (high + 0x20000000) >> 30;
      let isNegative = (high & 0x20000000) != 0;
      let fraction = vec2u((high << 2) | (low >> 30), low << 2) ^ vec2u(select(0u, 0xffffffffu, isNegative));
      let zeros = countLeadingZeros(fraction.x);
      let leading = (fraction.x << zeros) | (fraction.y >> (32 - zeros));
      const QUARTER_PI = 0xc90fdaa2u;
      r = f32(multiplyHigh(leading, QUARTER_PI) >> 1) * twoTo(-30 - i32(zeros)) * select(1.0, -1.0, isNegative);
    }
    let z = r * r;
    let odd = r + r * z * (-1.0 / 6 + z * (1.0 / 120 + z * (-1.0 / 5040 + z * (1.0 / 362880))));
    let even = 1 + z * (-0.5 + z * (1.0 / 24 + z * (-1.0 / 720 + z * (1.0 / 40320 - z * (1.0 / 3628800)))));
    return select(odd, even, (quadrant & 1) != 0) * select(1.0, -1.0, (quadrant & 2) != 0);
  }

  fn sine(x: f32) -> f32 { return flipBySign(turnedSine(x, 0), x); }
  fn cosine(x: f32) -> f32 { return turnedSine(x, 1); }
`;
