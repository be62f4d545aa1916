"""Products, deviations, truth tests, log-sum-exp, running sums and products, differences, and short rows."""

import warnings

import numpy as np
from recording import ROUNDS, case, rng, save, values
from scipy.special import logsumexp

warnings.simplefilter("ignore")


def record(call, x, options, function, *, dtype, ulps=0, scale=0, gpu=False):
    result = np.asarray(function(x.astype("float64"))).astype(dtype)
    rtol = ulps and ulps * float(np.finfo(dtype).eps)
    case(call, [x, options], result, rtol=rtol, scale=scale, gpu=gpu and x.dtype == "float32")


for _ in range(ROUNDS):
    for shape, kind, dtype in [
        ([], "normal", "float32"),
        ([7], "normal", "float32"),
        ([3, 5, 2], "normal", "float32"),
        ([2, 0, 3], "normal", "float32"),
        ([4, 3], "special", "float32"),
        ([3, 2, 4], "special", "float64"),
        ([5, 4], "normal", "float64"),
        ([2, 3, 2], "ties", "int32"),
    ]:
        x, rank = values(shape, dtype, kind), len(shape)
        summed = "float64" if dtype == "int32" else dtype
        for axes in [None, *([int(a) for a in rng.permutation(rank)[:count] - rank * rng.integers(2)] for count in [1, 2])]:
            keep, correction = bool(rng.integers(2)), int(rng.integers(2))
            ours = {"keepDims": keep} | ({} if axes is None else {"axis": axes})
            theirs = {"keepdims": keep, "axis": axes if axes is None else tuple(axes)}
            record("prod", x, ours, lambda x: np.prod(x, **theirs), dtype=summed, ulps=8, gpu=True)
            deviation = lambda x: np.std(x, ddof=correction, **theirs)
            record("std", x, ours | {"correction": correction}, deviation, dtype=summed, ulps=8, scale=0.1, gpu=rank == 1)
            for name in ["all", "any"]:
                record(name, x, ours, lambda x: getattr(np, name)(x, **theirs), dtype="int32", gpu=rank == 1)
            # SciPy gives a tensor of no axes one.
            total = lambda x: logsumexp(x, **theirs).reshape(np.sum(x, **theirs).shape) if x.size else np.log(np.sum(x, **theirs))
            record("logSumExp", x, ours, total, dtype="float32" if dtype == "int32" else dtype, ulps=4, scale=1, gpu=rank == 1)
        for axis in range(-rank, 0):
            for name, function, scale in [("cumsum", np.cumulative_sum, 1), ("cumprod", np.cumulative_prod, 0)]:
                initial = bool(rng.integers(2))
                scan = lambda x: function(x, axis=axis, include_initial=initial)
                record(name, x, {"axis": axis, "includeInitial": initial}, scan, dtype=summed, ulps=4, scale=scale, gpu=True)
            for n in [0, 1, int(rng.integers(2, 5))]:
                case("diff", [x, {"axis": axis, "n": n}], np.diff(x, n, axis), gpu=dtype == "float32")

    for cols, dtype, kind in [(2, "float32", "special"), (3, "float64", "special"), (8, "float32", "ties"), (5, "int32", "ties")]:
        x = values([21 if ROUNDS == 1 else int(rng.integers(1, 1200)), cols], dtype, kind)
        for name in ["argmin", "argmax", "min", "max"]:
            case(name, [x, {"axis": 1}], getattr(np, name)(x, 1), gpu=False)

save()
