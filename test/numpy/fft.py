"""NumPy's answers for stridewise/fft. They are computed in long double, and then rounded."""

import numpy as np
from recording import ROUNDS, case, rng, save, values


def pick(*choices):
    return choices[rng.integers(len(choices))]


def split(array):
    return {"re": array.real.astype(dtype), "im": array.imag.astype(dtype)} if np.iscomplexobj(array) else array.astype(dtype)


def record(call, shape, **options):
    """Inputs have few bits, which compress well."""
    options = {name: value for name, value in options.items() if value is not None}
    re, im = np.round(4 * values([2, *shape], "longdouble")) / 4
    x = re if call in ("rfft", "ihfft", "rfftn") else pick(re, re + 1j * im, re + 1j * im)
    result = getattr(np.fft, call)(x, **options)
    rtol = 4 * np.finfo(dtype).eps
    case(call, [split(x), options], split(result), rtol=float(rtol), scale=np.abs(result).max(initial=0))


for round, dtype in enumerate(["float32", "float64"] * ROUNDS):
    for call in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
        norm = lambda: pick(None, "backward", "ortho", "forward")
        for n in (1, 2, int(rng.integers(3, 16)), None):
            record(call, pick([5], [2, 6], [2, 3, 2], [5, 4]), n=n, axis=pick(None, 0, -1), norm=norm())
        record(call, [0, 4])
        record(call, [2, 7, 2], axis=1)
        # A large radix, or a prime that needs Bluestein's algorithm.
        record(call, [40], n=pick(74, 101), norm=norm())
        if round > 1:
            record(call, [pick(1, 5), int(rng.integers(2, 3000))])
            record(call, [pick(16384, 32768, 65536, 44100, 48000, 65537, 30030, 3**9, 2 * 8209)] if round < 8 else [512])
    for call in ("fftn", "ifftn", "rfftn", "irfftn"):
        record(call, [3, 2, 4], norm=norm())
        record(call, [4, 2, 3], axes=[2, 0], s=pick(None, [4, 3], [-1, 5]), norm=norm())
        record(call, [2, 3, 3], s=[2, 5])
    for call in ("fftshift", "ifftshift"):
        for axes in (None, 1, [-1, 0]):
            record(call, [3, 4, 1], axes=axes)
    for call in ("fftfreq", "rfftfreq"):
        for n in (1, 6, 7):
            case(call, [n, {"d": 0.1, "dtype": dtype}], getattr(np.fft, call)(n, 0.1).astype(dtype), rtol=float(2 * np.finfo(dtype).eps))
save()
