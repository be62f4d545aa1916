"""Matrix products and softmax."""

from recording import ROUNDS, case, save, values
from scipy.special import log_softmax, softmax

SHAPES = [[(5,), (5,)], [(3, 5), (5,)], [(5,), (2, 5, 3)], [(2, 1, 3, 4), (3, 4, 2)], [(3, 0), (0, 2)], [(0, 2), (2, 3)]]

for _ in range(ROUNDS):
    for dtype, rtol in [("float32", 1e-6), ("float64", 1e-14)]:
        for shapes in SHAPES:
            a, b = (values(shape, dtype) for shape in shapes)
            case("matmul", [a, b], a @ b, rtol=rtol, scale=5)
        for axis in range(3):
            a = values((2, 3, 5), dtype)
            wide = a.astype("float64")
            case("softmax", [a, {"axis": axis}], softmax(wide, axis).astype(dtype), rtol=rtol, scale=1)
            case("logSoftmax", [a, {"axis": axis}], log_softmax(wide, axis).astype(dtype), rtol=rtol, scale=1)
save()
