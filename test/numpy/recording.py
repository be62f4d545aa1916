"""Records what NumPy, SciPy or PyTorch answer, for replay.ts to compare with.

`python test/numpy/NAME.py` writes test/fixtures/numpy/NAME.json.gz. ROUNDS=50 records fifty times as many cases, and
STRIDEWISE_RECORDINGS names another folder, here and in the tests.
"""

import base64
import gzip
import json
import os
import sys
from pathlib import Path

import numpy as np

ROUNDS = int(os.environ.get("ROUNDS", 1))
rng = np.random.default_rng(1)
cases = []


def values(shape, dtype="float32", kind="normal"):
    """Seeded values: "normal", "ties" (a few small integers) or "special" (with NaN, infinities and both zeros)."""
    if kind == "ties" or np.issubdtype(dtype, np.integer):
        most = 3 if kind == "ties" else 100
        return np.asarray(rng.integers(-most, most + 1, shape)).astype(dtype)
    array = np.asarray(rng.standard_normal(shape))
    if kind == "special":
        array = np.where(rng.random(shape) < 0.3, rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], shape), array)
    return array.astype(dtype)


def case(call, args, result, *, rtol=0, scale=0, gpu=True):
    """Arrays may be anywhere within `args` and `result`. Booleans and int64 are stored as int32.

    An element may be off by rtol times the larger of its own magnitude and `scale`.
    """
    cases.append({"call": call, "args": args, "result": result, "rtol": rtol, "scale": float(scale), "gpu": gpu})


def encode(value):
    if isinstance(value, dict):
        return {name: encode(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [encode(item) for item in value]
    if not isinstance(value, (np.ndarray, np.generic)):
        return value
    array = np.asarray(value)
    if array.dtype in (np.bool_, np.int64):
        array = array.astype(np.int32)
    return {"dtype": array.dtype.name, "shape": array.shape, "base64": base64.b64encode(array.tobytes()).decode()}


def save():
    folder = os.environ.get("STRIDEWISE_RECORDINGS", Path(__file__).parents[1] / "fixtures" / "numpy")
    text = json.dumps(encode(cases), allow_nan=False)
    Path(folder, Path(sys.argv[0]).stem + ".json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
