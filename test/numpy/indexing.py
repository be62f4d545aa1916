"""Sorting, searching, sets, and reading and writing by indexes."""

import numpy as np
from recording import ROUNDS, case, rng, save, values


def indexes(shape, length):
    return rng.integers(-length, length, shape)


def either(array):
    """Indexes as a tensor, or as nested lists."""
    return array.tolist() if array.size and rng.random() < 0.3 else np.asarray(array)


def sorting(dtype, kind, gpu):
    for shape, axis in [((70,), -1), ((3, 5, 2), 1), ((4, 3), 0), ((2, 0), 1), ((0, 2), 1)]:
        a, descending = values(shape, dtype, kind), bool(rng.integers(2))
        options = {"axis": axis, "descending": descending}
        case("sort", [a, options], np.sort(a, stable=True, **options), gpu=gpu)
        case("argsort", [a, options], np.argsort(a, stable=True, **options), gpu=gpu)
        for k in {min(2, shape[axis]), shape[axis] * 2 // 3}:
            # Ranks have no NaN, which topk counts as the largest.
            ranks = np.unique(a, return_inverse=True)[1].reshape(shape)
            order = np.argsort(ranks, stable=True, **options).take(range(k), axis)
            result = {"values": np.take_along_axis(a, order, axis), "indexes": order}
            case("topk", [a, k, {"axis": axis, "largest": descending}], result, gpu=gpu)
    for length in [0, 1, 20]:
        a, b = np.sort(values(length, dtype, kind)), values((2, 4), dtype, kind)
        b.flat[: min(3, length)] = a[:3]
        for side in ["left", "right"]:
            case("searchSorted", [a, b, {"side": side}], np.searchsorted(a, b, side), gpu=gpu)
        case("isin", [b, a], np.isin(b, a).astype(dtype), gpu=gpu)
    for shape in [(4, 5), (0,), ()]:
        a = values(shape, dtype, kind)
        result = dict(zip(["values", "indexes", "inverseIndexes", "counts"], np.unique_all(a)))
        case("uniqueAll", [a], result, gpu=False)
        case("uniqueValues", [a], result["values"], gpu=False)
        case("uniqueCounts", [a], {name: result[name] for name in ["values", "counts"]}, gpu=False)
        case("uniqueInverse", [a], {name: result[name] for name in ["values", "inverseIndexes"]}, gpu=False)
    a = values((3, 2, 4), dtype, kind)
    case("nonzero", [a], np.nonzero(a), gpu=False)
    # NumPy's interpolation turns infinities into NaN.
    a = np.where(np.isinf(a), 1, a)
    wide, result = a.astype("float64"), "float32" if dtype == "float32" else "float64"
    limits = {"rtol": 1e-6 if dtype == "float32" else 1e-13, "scale": 1, "gpu": gpu}
    for axis, q in [(1, 0.3), ((2, 0), [0, 0.55, 1])]:
        case("quantile", [a, q, {"axis": axis}], np.quantile(wide, q, axis).astype(result), **limits)
        case("median", [a, {"axis": axis, "keepDims": True}], np.median(wide, axis, keepdims=True).astype(result), **limits)


def selections(dtype, gpu):
    def read_and_write(read, write, a, given, options, key):
        case(read, [a, given, options], a[key], gpu=gpu)
        shape = a[key].shape
        new = values(shape[rng.integers(len(shape) + 1) if rng.random() < 0.3 else 0 :], dtype, "ties")
        replaced, added = a.copy(), a.copy()
        replaced[key] = new
        np.add.at(added, key, np.broadcast_to(new, shape))
        case(write, [a, given, new, options], replaced, gpu=gpu)
        case(write, [a, given, new, {**options, "accumulate": True}], added, gpu=gpu)

    for shape, picked in [((5,), (7,)), ((4, 3), (2, 3)), ((2, 3, 1, 4), (3,)), ((3, 2, 4), ()), ((3, 2), (0,))]:
        a, axis = values(shape, dtype, "ties"), int(rng.integers(len(shape)))
        i = indexes(picked, shape[axis])
        read_and_write("take", "put", a, either(i), {"axis": axis}, (slice(None),) * axis + (i,))
        i = indexes([5 if at == axis else rng.choice([1, n, n]) for at, n in enumerate(shape)], shape[axis])
        key = list(np.indices(shape, sparse=True))
        key[axis] = i
        assert np.array_equal(a[tuple(key)], np.take_along_axis(a, i, axis))
        read_and_write("takeAlongAxis", "putAlongAxis", a, either(i), {"axis": axis}, tuple(key))
    for shape, axis, picked in [((3, 4), 0, [(6,), (6,)]), ((2, 3, 4, 2), 1, [(2, 1), (3,)]), ((2, 3, 4), 1, [(), (5,)])]:
        a = values(shape, dtype, "ties")
        lists = [indexes(each, shape[axis + i]) for i, each in enumerate(picked)]
        key = (slice(None),) * axis + tuple(lists)
        read_and_write("gather", "scatter", a, [either(i) for i in lists], {"axis": axis}, key)
    for rank in [1, 2, 3]:
        a = values((3, 2, 4), dtype, "ties")
        mask = rng.random(a.shape[:rank]) < 0.5
        changed, new = a.copy(), values(a[mask].shape, dtype, "ties")
        changed[mask] = new
        case("maskedSelect", [a, mask], a[mask], gpu=False)
        case("maskedPut", [a, mask, new], changed, gpu=False)
        mask = rng.random(a.shape[-rank:]) < 0.5
        case("maskedFill", [a, mask, 9], np.where(mask, 9, a), gpu=gpu)


for _ in range(ROUNDS):
    for dtype, kind in [("float32", "ties"), ("float32", "special"), ("float64", "special"), ("int32", "normal")]:
        sorting(dtype, kind, gpu=True)
    for dtype in ["float32", "float64", "int32"]:
        selections(dtype, gpu=dtype == "float32")
    bins, weights = rng.integers(0, 6, 30), values(30, kind="ties")
    case("bincount", [bins], np.bincount(bins), gpu=False)
    case("bincount", [bins, {"length": 8}], np.bincount(bins, minlength=8))
    case("bincount", [bins, {"length": 6, "weights": weights}], np.bincount(bins, weights, 6).astype("float32"))
save()
