"""PyTorch's gradients of a small transformer and a small CNN. They are computed in float64, and then rounded."""

import numpy as np
import torch
import torch.nn.functional as F
from recording import ROUNDS, case, rng, save, values


def transformer(w, tokens, targets):
    x = F.embedding(tokens, w["tokens"]) + w["positions"]
    qkv = F.linear(F.layer_norm(x, [8], w["gain"], w["shift"]), w["qkv"]).reshape(2, 5, 3, 2, 4)
    seen = F.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4), is_causal=True)
    x = x + F.linear(seen.transpose(1, 2).reshape(x.shape), w["mix"])
    x = x + F.linear(F.gelu(F.linear(F.rms_norm(x, [8], eps=1e-5), w["up"], w["bias"])), w["down"])
    return F.cross_entropy(F.linear(x, w["tokens"]).transpose(1, 2), targets)


def cnn(w, images, targets):
    x = F.max_pool2d(F.conv2d(images, w["first"], w["bias"], padding=1).relu(), 2)
    x = F.batch_norm(F.conv2d(x, w["second"], padding=1), None, None, w["gain"], w["shift"], training=True)
    x = F.conv2d(F.silu(x), w["depthwise"], groups=4)
    return F.cross_entropy(F.linear(F.adaptive_avg_pool2d(x, 1).flatten(1), w["dense"]), targets)


def record(loss, shapes, *batch):
    weights = {name: values(shape) / 2 for name, shape in shapes.items()}
    leaves = {name: torch.tensor(array, dtype=torch.float64, requires_grad=True) for name, array in weights.items()}
    value = loss(leaves, *(torch.tensor(array).double() if array.dtype == np.float32 else torch.tensor(array) for array in batch))
    value.backward()
    grad = {name: leaf.grad.float().numpy() for name, leaf in leaves.items()}
    scale = max(np.abs(array).max() for array in grad.values())
    case(loss.__name__, [weights, *batch], {"value": value.detach().float().numpy(), "grad": grad}, rtol=2e-5, scale=scale, gpu=loss is cnn)


for _ in range(ROUNDS):
    shapes = dict(tokens=[7, 8], positions=[5, 8], gain=[8], shift=[8], qkv=[24, 8], mix=[8, 8], up=[12, 8], bias=[12], down=[8, 12])
    record(transformer, shapes, rng.integers(0, 7, [2, 5]), rng.integers(0, 7, [2, 5]))
    shapes = dict(first=[16, 1, 3, 3], bias=[16], second=[4, 16, 3, 3], gain=[4], shift=[4], depthwise=[4, 1, 2, 2], dense=[3, 4])
    record(cnn, shapes, values([2, 1, 8, 9]), rng.integers(0, 3, [2]))
save()
