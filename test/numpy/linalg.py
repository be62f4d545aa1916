"""stridewise/linalg."""

import numpy as np
import scipy.linalg
from numpy import linalg
from recording import ROUNDS, case, rng, save, values


def leading_signs(rows):
    """The signs that make the first element within 1% of each row's largest positive."""
    if rows.size == 0:
        return np.ones((*rows.shape[:-1], 1), rows.dtype)
    first = np.argmax(abs(rows) >= 0.99 * abs(rows).max(-1, keepdims=True), -1, keepdims=True)
    return np.sign(np.take_along_axis(rows, first, -1))


def check(call, args, result, condition=1, gpu=False):
    """The error allowed is relative to the largest result, and in float64 grows with the problem's condition."""
    parts = [np.asarray(part) for part in (result.values() if isinstance(result, dict) else [result])]
    scale = max(abs(part[np.isfinite(part)]).max(initial=0) for part in parts if part.dtype.kind == "f")
    case(call, args, result, rtol=5e-7 if parts[0].dtype == "float32" else 4e-15 * condition, scale=scale, gpu=gpu)


def condition_of(a):
    return float(linalg.cond(a.astype("float64")).max()) if a.size else 1


def gap_condition(spectrum):
    """How much closeness of the values magnifies the errors of their vectors."""
    return max(1, float(abs(spectrum).max(initial=0) / abs(np.diff(spectrum)).min(initial=np.inf)))


def square_cases(a):
    dtype, n, condition = a.dtype, a.shape[-1], condition_of(a)
    for shape in [(n,), (2, 1, n, 2)]:
        b = values(shape, dtype)
        check("solve", [a, b], linalg.solve(a, b), condition)
    check("inv", [a], linalg.inv(a), condition)
    check("det", [a], linalg.det(a), condition)
    sign, log = linalg.slogdet(a)
    case("slogdet", [a], {"sign": sign, "logAbsDet": log}, rtol=5e-7 if dtype == "float32" else 4e-15 * condition, scale=1, gpu=False)
    upper = bool(rng.integers(2))
    w, v = linalg.eigh(a, "U" if upper else "L")
    check("eigh", [a, {"upper": upper}], {"values": w, "vectors": v * leading_signs(v.mT).mT}, gap_condition(w))
    check("eigvalsh", [a], linalg.eigvalsh(a))
    definite = a @ a.mT + np.eye(n, dtype=dtype)
    check("cholesky", [definite, {"upper": upper}], linalg.cholesky(definite, upper=upper), condition_of(definite))
    if a.ndim == 2:
        b, unit = values((n, 5), dtype), bool(rng.integers(2))
        x = scipy.linalg.solve_triangular(a.astype("float64"), b, lower=not upper, unit_diagonal=unit)
        triangle = np.triu(a) if upper else np.tril(a)
        check("solveTriangular", [a, b, {"upper": upper, "unitDiagonal": unit}], x.astype(dtype), max(condition_of(triangle), 10))


def rectangular_cases(a):
    for mode in ["reduced", "complete"]:
        check("qr", [a, {"mode": mode}], dict(zip("qr", linalg.qr(a, mode))), condition_of(a))
    u, s, vt = linalg.svd(a, full_matrices=False)
    signs = leading_signs(vt)
    check("svd", [a], {"u": u * signs.mT, "s": s, "vt": vt * signs}, max(gap_condition(s), condition_of(a)))
    check("svdvals", [a], s)


def rank_cases(a, rank):
    """Small integers multiply exactly, so `a` has that rank in either dtype."""
    wide = a.astype("float64")
    case("matrixRank", [a], np.int32(rank), gpu=False)
    s = linalg.svdvals(wide)
    condition = float(s[0] / s[rank - 1]) ** 2 if rank else 1
    check("pinv", [a], linalg.pinv(wide, 1e-12).astype(a.dtype), condition)
    for shape in [a.shape[:1], (len(a), 2)]:
        b = values(shape, a.dtype)
        x = linalg.lstsq(wide, b, 1e-12)[0]
        result = {"x": x, "residuals": ((b - wide @ x) ** 2).sum(0), "s": s}
        check("lstsq", [a, b], {**{name: part.astype(a.dtype) for name, part in result.items()}, "rank": np.int32(rank)}, condition)


def composite_cases(dtype):
    a, x, y = values((2, 3, 4), dtype), values((2, 1, 3), dtype), values((4, 3), dtype)
    close = dict(rtol=2e-6 if dtype == "float32" else 4e-15, scale=1)
    case("matmul", [a, y], a @ y, **close)
    case("tensordot", [a, y.T, {"axes": 2}], linalg.tensordot(a, y.T, axes=2), **close, gpu=False)
    case("matrixTranspose", [a], a.mT)
    case("diagonal", [a, {"offset": 2}], linalg.diagonal(a, offset=2))
    case("trace", [a, {"offset": -1}], linalg.trace(a, offset=-1), **close)
    case("outer", [y[0], y[:, 0]], linalg.outer(y[0], y[:, 0]))
    case("vecdot", [x, y], linalg.vecdot(x, y), **close)
    case("vecdot", [a, y.T, {"axis": -2}], linalg.vecdot(a, y.T, axis=-2), **close, gpu=False)
    case("cross", [x, y], linalg.cross(x, y), **close)
    case("cross", [a, y.T, {"axis": -2}], linalg.cross(a, y.T, axis=-2), **close, gpu=False)
    square = a[..., :3] / 4 + 2 * np.eye(3, dtype=dtype)
    for power in [0, 1, 5, -1, -2]:
        result = linalg.matrix_power(square, power)
        case("matrixPower", [square, power], result, rtol=close["rtol"], scale=abs(result).max(), gpu=power >= 0)
    for ord in [0, 1, 2, 2.5, -1, -2.5, "Infinity", "-Infinity"]:
        for each in [a, values((2, 3, 4), dtype, "special")]:
            result = linalg.vector_norm(each, ord=float(ord), axis=(0, 1))
            case("vectorNorm", [each, {"ord": ord, "axis": [0, 1]}], result, **close, gpu=ord == -1)
    for ord in ["fro", "nuc", 1, -1, 2, -2, "Infinity", "-Infinity"]:
        keep = bool(rng.integers(2))
        result = linalg.matrix_norm(a, ord=ord if ord in ["fro", "nuc"] else float(ord), keepdims=keep)
        case("matrixNorm", [a, {"ord": ord, "keepDims": keep}], result, **close, gpu=ord == 1)


np.seterr(all="ignore")
for _ in range(ROUNDS):
    for dtype in ["float32", "float64"]:
        for shape in [(0, 0), (1, 1), (3, 2, 2), (0, 3, 3), (9, 9) if dtype == "float64" else (4, 4)]:
            square_cases(values(shape, dtype))
        for shape in [(2, 5, 3), (2, 6), (4, 1), (0, 2), (3, 0)]:
            rectangular_cases(values(shape, dtype))
        for m, inner, n in [(7, 2, 4), (3, 2, 6), (5, 9, 3), (3, 0, 2), (0, 1, 2)]:
            a = values((m, inner), dtype, "ties") @ values((inner, n), dtype, "ties")
            rank_cases(a, int(linalg.matrix_rank(a.astype("float64"))) if a.size else 0)
        composite_cases(dtype)
    integers = values((3, 3), "int32")
    check("inv", [integers], linalg.inv(integers), condition_of(integers))
    for scale in [1e-300, 1e300]:
        a = scale * values((3, 3), "float64")
        check("inv", [a], linalg.inv(a), condition_of(a))
        check("svdvals", [a], linalg.svdvals(a))
        check("slogdet", [a], dict(zip(["sign", "logAbsDet"], linalg.slogdet(a))), condition_of(a))
save()
