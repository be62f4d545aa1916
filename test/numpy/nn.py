"""PyTorch's answers for stridewise/nn. They are computed in float64, and then rounded."""

import re

import numpy as np
import torch
import torch.nn.functional as F
from recording import ROUNDS, case, rng, save, values
from torch.nn.attention.bias import causal_lower_right

torch.set_num_threads(1)
on_gpu = set()


def pick(*choices):
    return choices[rng.integers(len(choices))]


def draw(low, high, count):
    return rng.integers(low, high + 1, count).tolist()


def coarse(*shape):
    """Values of few bits, which compress well."""
    return (np.round(4 * values(shape, dtype)) / 4).astype(dtype)


def wide(value):
    return torch.tensor(value).to(torch.int64 if value.dtype == np.int32 else torch.float64) if isinstance(value, np.ndarray) else value


def record(call, judge, *args, tolerance=1, relative=False, **options):
    """Returns whether PyTorch takes the arguments."""
    options = {name: value for name, value in options.items() if value is not None}
    snake = {re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), name): wide(value) for name, value in options.items()}
    try:
        result = judge(*map(wide, args), **snake).numpy().astype(dtype)
    except (RuntimeError, ValueError):
        return False
    # For an empty batch, PyTorch does not check that the other lengths are positive.
    if 0 in result.shape[1:]:
        return False
    scale = 1e-30 if relative else max(1, np.abs(result[np.isfinite(result)]).max(initial=0))
    rtol = tolerance * (1e-6 if dtype == "float32" else 1e-14)
    case(call, [*args, options], result, rtol=rtol, scale=scale, gpu=call not in on_gpu)
    if dtype == "float32":
        on_gpu.add(call)
    return True


def maybe(*shape):
    return pick(None, coarse(*shape))


def batch():
    return pick([], [1], [2], [2], [0])


def convolutions(rank):
    conv, transposed = (getattr(F, f"{name}{rank}d") for name in ("conv", "conv_transpose"))
    # Depthwise, with a multiplier, by patches, and by taps.
    for groups, inputs, outputs in [(3, 1, 1), (2, 1, 2), (1, 3, 4), (2, 2, 3), (1, 16, 2), (2, 16, 1)]:
        stride = pick(1, draw(1, 3, rank)) if inputs < 16 else 1
        options = dict(stride=stride, dilation=pick(1, draw(1, 2, rank)), groups=groups, bias=maybe(groups * outputs))
        x, size = coarse(*batch(), groups * inputs, *draw(3, 6, rank)), draw(1, 3, rank)
        padding = pick("same" if stride == 1 else "valid", draw(0, 3, rank))
        record(f"conv{rank}d", conv, x, coarse(groups * outputs, inputs, *size), padding=padding, **options)
        if 1 < inputs + outputs < 6:
            options.update(padding=draw(0, 1, rank), outputPadding=0 if stride == 1 else [pick(0, s - 1) for s in stride])
            x = coarse(*batch(), groups * inputs, *draw(1, 4, rank))
            record(f"convTranspose{rank}d", transposed, x, coarse(groups * inputs, outputs, *size), **options)


def pools(rank):
    for kind in ("max", "avg"):
        for largest in (2, 3, 7):
            size = draw(largest - 1, largest, rank)
            own = dict(dilation=pick(1, 2)) if kind == "max" else dict(countIncludePad=pick(True, False))
            x = values([*batch(), 2, *draw(6, 9, rank)], dtype, "special") if largest == 3 and rank == 1 else coarse(*batch(), 2, *draw(6, 9, rank))
            options = dict(stride=pick(None, draw(1, 3, rank)), padding=[pick(0, s // 2) for s in size], ceilMode=pick(True, False))
            record(f"{kind}Pool{rank}d", getattr(F, f"{kind}_pool{rank}d"), x, size, **options, **own)
        for size in (1, 3, draw(1, 7, rank)):
            judge = getattr(F, f"adaptive_{kind}_pool{rank}d")
            record(f"adaptive{kind.title()}Pool{rank}d", judge, coarse(2, 2, *[pick(5, 6) for _ in range(rank)]), size)


def resizing():
    for mode, rank in [("bilinear", 2), ("bicubic", 2), ("linear", 1), ("nearest", 1), ("nearest", 2), ("nearest-exact", 2)]:
        flags = [{}] if "nearest" in mode else [{}, dict(alignCorners=True), dict(antialias=True)]
        for flag in flags:
            # With antialias and a result one column wide, PyTorch 2.10 repeats the first row.
            least = 2 if "antialias" in flag else 1
            target = pick(dict(size=draw(least, 9, rank)), dict(scaleFactor=pick(0.5, 0.7, 1.5, 2, 3.3 if mode == "nearest" else 1.1)))
            record("interpolate", F.interpolate, coarse(1, 2, *draw(2 * least, 8, rank)), mode=mode, **target, **flag)


def batch_norm(x, running_mean=None, running_var=None, **options):
    """The result, followed by the running statistics."""
    result = F.batch_norm(x, running_mean, running_var, **options)
    return torch.cat([result.flatten(), running_mean, running_var])


def normalizations():
    for axis in (-1, 1):
        x = coarse(2, 3, 5) + pick(0, 8)
        shape = x.shape[axis:]
        record("layerNorm", lambda x, axis, **o: F.layer_norm(x, shape, **o), x, axis=axis, weight=maybe(*shape), bias=maybe(*shape), tolerance=2)
        record("rmsNorm", lambda x, **o: F.rms_norm(x, shape, **o), x, weight=coarse(*shape), eps=1e-3)
    for rest in ([], [3], [2, 3]):
        affine = dict(weight=maybe(6), bias=maybe(6), tolerance=4)
        record("groupNorm", F.group_norm, coarse(2, 6, *rest), pick(1, 2), **affine)
        running = dict(runningMean=coarse(6), runningVar=np.abs(coarse(6)) + 1)
        record("batchNorm", batch_norm, coarse(4, 6, *rest), training=len(rest) != 1, momentum=pick(None, 0.3), **running, **affine)


def activations():
    x = np.array([-200, -30, -5, -3, -1, -1e-5, 0, 1e-5, 0.3, 2, 3, 19, 100], dtype)
    for name, options in [
        ("gelu", {}), ("gelu", dict(approximate="tanh")), ("silu", {}), ("softplus", {}), ("softplus", dict(beta=2.5)),
        ("logSigmoid", {}), ("mish", {}), ("leakyRelu", dict(negativeSlope=0.2)), ("elu", dict(alpha=1.5)),
        ("hardSigmoid", {}), ("hardSwish", {}),
    ]:
        judge = F.leaky_relu if name == "leakyRelu" else getattr(F, name.lower())
        record(name, judge, 2 * values([9], dtype), **options)
        # PyTorch's softplus becomes x itself above 20, and its gelu cancels in the negative tail.
        exact = (lambda x, **o: F.softplus(x, threshold=700, **o)) if name == "softplus" else judge
        record(name, exact, np.append(x, np.nan).astype(dtype), relative=name != "gelu", **options)


def attend(q, k, v, mask=None, bias=None, causal=False, scale=None):
    queries, keys = q.shape[-2], k.shape[-2]
    total = torch.zeros(queries, keys, dtype=torch.float64) + (0 if bias is None else bias)
    if mask is not None:
        total = torch.where(mask != 0, total, -torch.inf)
    if causal == "lowerRight":
        total = torch.where(causal_lower_right(queries, keys)._materialize(), total, -torch.inf)
    elif causal and mask is None and bias is None:
        total = None
    elif causal:
        total = torch.where(torch.ones(queries, keys).tril() != 0, total, -torch.inf)
    return F.scaled_dot_product_attention(q, k, v, total, is_causal=total is None, scale=scale, enable_gqa=q.dim() > 2)


def attentions():
    for leading, shared in [([2, 4], [2, 2]), ([], []), ([3], [3]), ([2, 3], [2, 1]), ([2, 2], [1, 2])]:
        for masked in (True, False):
            queries, keys = draw(1, 4, 2)
            mask = (rng.random(pick([queries, keys], [*leading[:1], *[1] * len(leading), keys])) < 0.5).astype(pick("int32", dtype))
            options = dict(mask=mask, bias=maybe(*leading[1:], queries, keys)) if masked else {}
            operands = coarse(*leading, queries, 3), coarse(*shared, keys, 3), coarse(*shared, keys, 2)
            assert record("attention", attend, *operands, causal=pick(False, True, "lowerRight"), scale=pick(None, 0.3), **options)


def layers():
    for leading in ([2, 3], [], [0]):
        record("linear", F.linear, coarse(*leading, 5), coarse(3, 5), bias=maybe(3))
        record("embedding", F.embedding, rng.integers(0, 4, leading).astype("int32"), coarse(4, 3))
    for shape in ([5, 4], [4], [2, 4, 3]):
        for reduction in ("mean", "sum", "none"):
            options = dict(reduction=reduction, weight=pick(None, np.abs(coarse(4)) + 1), labelSmoothing=pick(None, 0.2))
            target = np.asarray(rng.choice([0, 1, 2, 3, -100], shape[:1] + shape[2:] if len(shape) > 1 else []), "int32")
            record("crossEntropy", F.cross_entropy, 10 * coarse(*shape), pick(target, target, np.abs(coarse(*shape))), **options)


for dtype in ["float32", "float64"] * ROUNDS:
    for rank in (1, 2):
        convolutions(rank)
        pools(rank)
    for family in (resizing, normalizations, activations, attentions, layers):
        family()
save()
