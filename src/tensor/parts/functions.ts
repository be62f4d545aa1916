import { ArithmeticMethods, binary, unary } from "./arithmetic.js";
import type { Operand, OutOptions } from "./options.js";

/** Roots, exponentials, trigonometry and activations, element by element. */
export abstract class FunctionMethods<Self> extends ArithmeticMethods<Self> {
  /** √x */
  sqrt(options?: OutOptions<Self>): Self {
    return unary(this, "sqrt", options);
  }

  /** √(this² + other²), which does not overflow unless its result does. */
  hypot(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "hypot", other, options);
  }

  /** eˣ */
  exp(options?: OutOptions<Self>): Self {
    return unary(this, "exp", options);
  }

  /** eˣ − 1, accurate near 0. */
  expm1(options?: OutOptions<Self>): Self {
    return unary(this, "expm1", options);
  }

  /** The natural logarithm. */
  log(options?: OutOptions<Self>): Self {
    return unary(this, "log", options);
  }

  /** ln(1 + x), accurate near 0. */
  log1p(options?: OutOptions<Self>): Self {
    return unary(this, "log1p", options);
  }

  /** The logarithm to base 2. */
  log2(options?: OutOptions<Self>): Self {
    return unary(this, "log2", options);
  }

  /** The logarithm to base 10. */
  log10(options?: OutOptions<Self>): Self {
    return unary(this, "log10", options);
  }

  /** ln(eᵃ + eᵇ) of this and `other`. Large inputs do not overflow. */
  logAddExp(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "logAddExp", other, options);
  }

  /** The sine of radians. */
  sin(options?: OutOptions<Self>): Self {
    return unary(this, "sin", options);
  }

  /** The cosine of radians. */
  cos(options?: OutOptions<Self>): Self {
    return unary(this, "cos", options);
  }

  /** The tangent of radians. */
  tan(options?: OutOptions<Self>): Self {
    return unary(this, "tan", options);
  }

  /** The inverse sine, from −π/2 to π/2. */
  asin(options?: OutOptions<Self>): Self {
    return unary(this, "asin", options);
  }

  /** The inverse cosine, from 0 to π. */
  acos(options?: OutOptions<Self>): Self {
    return unary(this, "acos", options);
  }

  /** The inverse tangent, from −π/2 to π/2. */
  atan(options?: OutOptions<Self>): Self {
    return binary(this, "atan", 1, options, "atan2");
  }

  /** The angle of the point (x, this), from −π to π. */
  atan2(x: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "atan2", x, options);
  }

  /** The hyperbolic sine. */
  sinh(options?: OutOptions<Self>): Self {
    return unary(this, "sinh", options);
  }

  /** The hyperbolic cosine. */
  cosh(options?: OutOptions<Self>): Self {
    return unary(this, "cosh", options);
  }

  /** The hyperbolic tangent. */
  tanh(options?: OutOptions<Self>): Self {
    return unary(this, "tanh", options);
  }

  /** The inverse hyperbolic sine. */
  asinh(options?: OutOptions<Self>): Self {
    return unary(this, "asinh", options);
  }

  /** The inverse hyperbolic cosine. */
  acosh(options?: OutOptions<Self>): Self {
    return unary(this, "acosh", options);
  }

  /** The inverse hyperbolic tangent. */
  atanh(options?: OutOptions<Self>): Self {
    return unary(this, "atanh", options);
  }

  /** 1 / (1 + e⁻ˣ) */
  sigmoid(options?: OutOptions<Self>): Self {
    return unary(this, "sigmoid", options);
  }

  /** The error function. */
  erf(options?: OutOptions<Self>): Self {
    return unary(this, "erf", options);
  }

  /** max(x, 0) */
  relu(options?: OutOptions<Self>): Self {
    return unary(this, "relu", options);
  }
}
