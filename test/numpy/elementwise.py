"""The elementwise functions, on ordinary values, on every magnitude, and on the special ones."""

import itertools

import numpy as np
from recording import ROUNDS, case, rng, save, values

np.seterr(all="ignore")
SPECIAL = [0.0, -0.0, 1, -1, 0.1, np.inf, -np.inf, np.nan]
INTEGER_EDGES = [0, 1, -1, 7, -3, 31, 32, 2**31 - 1, -(2**31)]

# Each function's name here, with the error allowed in units of epsilon.
FLOAT = dict(
    tan=3, asin=3, acos=3, atan=2, atan2=2, sinh=3, cosh=3, asinh=3, acosh=3, atanh=3, expm1=2, log1p=2, log2=2, log10=2,
    hypot=1.5, logAddExp=2, copysign=0, nextafter=0,
)
ANY = dict.fromkeys(
    "ceil trunc round sign square remainder isNaN isInf isFinite signbit logicalNot logicalAnd logicalOr logicalXor".split(), 0
) | dict(floorDivide=1)
BITS = "bitwiseInvert bitwiseAnd bitwiseOr bitwiseXor bitwiseLeftShift bitwiseRightShift".split()
# A shader takes long to compile, and the op cases cover those of the other functions.
ON_GPU = ["trunc", "isInf", "signbit", "logicalOr"]


def numpy_function(name):
    if name == "round":
        return np.rint
    return getattr(np, name.lower(), None) or getattr(np, "".join(f"_{c.lower()}" if c.isupper() else c for c in name))


def record(name, args, ulps=0):
    function, dtype = numpy_function(name), args[0].dtype
    # Wider arithmetic gives the nearest float, which NumPy's own need not be.
    wide = np.longdouble if ulps else dtype
    result = function(*(arg.astype(wide) for arg in args)).astype(dtype)
    rtol, scale = (ulps * float(np.finfo(dtype).eps), np.finfo(dtype).tiny) if ulps else (0, 0)
    negative = (np.signbit(result) & ~np.isnan(result)).astype(dtype)
    # A GPU may lack infinities and subnormal numbers, so the elements that have any are a case apart.
    plain = np.all([(each == 0) | (np.isfinite(each) & (abs(each) > 1.2e-38)) for each in [*args, result]], axis=0)
    for part, gpu in [(plain, name in ON_GPU or ROUNDS > 1), (~plain, False)]:
        if part.any():
            results = [result[part], negative[part]]
            case(name, [arg[part] for arg in args], results, rtol=rtol, scale=1 if name == "logAddExp" else scale, gpu=gpu)


def combinations(edges, name, dtype):
    return list(np.array(list(itertools.product(edges, repeat=numpy_function(name).nin)), dtype).T)


for dtype in ["float32", "float64"]:
    info = np.finfo(dtype)
    count = 10 if ROUNDS == 1 else 100 * ROUNDS
    signs = lambda: rng.choice([-1, 1], count)
    ordinary = [values([count], dtype) * 3 for _ in "ab"]
    magnitudes = [(signs() * 2 ** rng.uniform(info.minexp, info.maxexp - 0.01, count)).astype(dtype) for _ in "ab"]
    near_one = [(signs() * (1 + signs() * 2 ** rng.uniform(-info.nmant, 0, count))).astype(dtype) for _ in "ab"]
    moderate = [(signs() * 2 ** rng.uniform(-30, 10, count)).astype(dtype) for _ in "ab"]
    extremes = [info.max, -info.smallest_subnormal, np.log(info.max) + 0.5, 0.5, 2.5, -1.5]
    for name, ulps in (FLOAT | ANY).items():
        arity = numpy_function(name).nin
        others = combinations(SPECIAL + extremes[: 6 if arity == 1 else 2], name, dtype)
        record(name, [np.concatenate(parts) for parts in zip(others, ordinary, magnitudes, near_one, moderate)], ulps)
    record("log2", [(2.0 ** np.arange(-126, 128, 11)).astype(dtype)])
    record("log10", [np.array([float(f"1e{power}") for power in range(-10, 23)], dtype)])
    for power in [2, 3]:
        result = (ordinary[0].astype(np.longdouble) ** power).astype(dtype)
        case("pow", [ordinary[0], power], [result, np.signbit(result).astype(dtype)], rtol=1.5 * float(info.eps), gpu=False)

for name in [*ANY, *BITS]:
    record(name, combinations(INTEGER_EDGES, name, "int32"))

save()
