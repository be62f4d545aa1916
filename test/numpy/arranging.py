"""Rearranging, making, and Einstein summation."""

import numpy as np
from recording import ROUNDS, case, rng, save, values

LENGTHS = {"a": 2, "b": 3, "i": 4, "j": 3, "k": 5, "l": 2, "m": 3, "B": 2, "u": 1, "z": 0}
SUBSCRIPTS = """ij,jk->ik ij,jk bij,bjk->bik bij,bkj->kbi ii->i ii iij->ji ij-> ji i,i i,j ij,ij->ij ij,j aB,Bk ,ij ->
    ij,jk,kl->il i,ij,j ij,kl,jk,lm->mi abij,abkj->abik ijk,kjl->li bi,bij,bj->b iu,uk->ik iz,zk->ik zi,ik->zk iij,jk->k
    ijm,kl,j->il i,j,k->kji""".split()
ELLIPSES = [
    ("...ij,...jk->...ik", [(2, 1, 3, 4), (3, 4, 2)]),
    ("...ij,...jk", [(3, 4), (2, 4, 2)]),
    ("i...i", [(3, 2, 4, 3)]),
    ("i..., i... -> ...", [(3, 2), (3, 4, 1)]),
    ("ij,jk->ik", [(3, 1), (4, 2)]),
    ("...i->i...", [(3,)]),
]


def arranging(dtype, gpu):
    def record(call, args, result):
        case(call, args, result, gpu=gpu)

    for shape in [(5,), (2, 3, 4), (1, 2), (0, 3)]:
        a, rank = values(shape, dtype), len(shape)
        axis = int(rng.integers(-rank, rank))
        axes, others = (rng.permutation(rank)[:2].tolist() for _ in range(2))
        record("flatten", [a], a.flatten())
        record("flip", [a], np.flip(a))
        record("flip", [a, {"axis": axis}], np.flip(a, axis))
        record("moveAxis", [a, axes, others], np.moveaxis(a, axes, others))
        record("moveAxis", [a, axis, -1], np.moveaxis(a, axis, -1))
        record("unstack", [a, {"axis": axis}], np.unstack(a, axis=axis))
        shifts = rng.integers(-9, 9, len(axes)).tolist()
        record("roll", [a, shifts, {"axis": axes}], np.roll(a, shifts, axes))
        record("roll", [a, shifts[0]], np.roll(a, shifts[0]))
        repetitions = rng.integers(1, 3, rng.integers(5)).tolist()
        record("tile", [a, repetitions], np.tile(a, repetitions))
        counts = rng.integers(0, 3, shape[axis])
        record("repeat", [a, 2], np.repeat(a, 2))
        record("repeat", [a, 3, {"axis": axis}], np.repeat(a, 3, axis))
        record("repeat", [a, counts.tolist(), {"axis": axis}], np.repeat(a, counts, axis))
        case("repeat", [a, counts, {"axis": axis}], np.repeat(a, counts, axis), gpu=False)
        record("pad", [a, [1, 2], {"value": 7}], np.pad(a, [1, 2], constant_values=7))
        for mode in ["edge", "reflect", "symmetric", "wrap"] if a.size else []:
            widths = rng.integers(0, [24, 6, 3][rank - 1], (rank, 2)).tolist()
            record("pad", [a, widths, {"mode": mode}], np.pad(a, widths, mode))
        for offset in [0, int(rng.integers(-5, 6))] if rank > 1 else []:
            record("tril", [a, {"offset": offset}], np.tril(a, offset))
            record("triu", [a, {"offset": offset}], np.triu(a, offset))
    record("zerosLike", [a], np.zeros_like(a))
    a, b, c = (values(length, dtype) for length in [2, 3, 4])
    record("onesLike", [a, {"dtype": "int32"}], np.ones_like(a, "int32"))
    record("fullLike", [a, 4], np.full_like(a, 4))
    record("broadcastArrays", [[a[:, None], b]], np.broadcast_arrays(a[:, None], b))
    for vectors, indexing in [([a], "xy"), ([a, b, c], "xy"), ([a, b], "ij")]:
        record("meshgrid", [vectors, {"indexing": indexing}], np.meshgrid(*vectors, indexing=indexing))
    for offset in [-4, -1, 0, 2]:
        record("eye", [3, 4, {"offset": offset, "dtype": dtype}], np.eye(3, 4, offset, dtype))
    record("eye", [3, {"offset": 1}], np.eye(3, k=1, dtype="float32"))


def contractions(dtype):
    """Small integers keep every sum exact, in whatever order."""
    named = [(text, [[LENGTHS[label] for label in term] for term in text.split("->")[0].split(",")]) for text in SUBSCRIPTS]
    for i, (text, shapes) in enumerate(named + ELLIPSES):
        operands = [values(shape, dtype, "ties") for shape in shapes]
        case("einsum", [text, *operands], np.einsum(text, *operands), gpu=i < 6)
    for shapes, axes in [([(2, 3, 4), (3, 4, 2)], 2), ([(2,), (3,)], 0), ([(2, 3, 4), (4, 5, 2)], [[-1, 0], [0, 2]])]:
        a, b = (values(shape, dtype, "ties") for shape in shapes)
        case("tensordot", [a, b, {"axes": axes}], np.tensordot(a, b, axes))


for _ in range(ROUNDS):
    for dtype in ["float32", "int32"]:
        arranging(dtype, gpu=dtype == "float32")
    for dtype in ["float32", "float64"]:
        contractions(dtype)
    case("linspace", [1, 3, 4, {"endpoint": False}], np.linspace(1, 3, 4, False, dtype="float32"))
save()
