"""Writes test/fixtures/numpy/types.safetensors, with PyTorch and the safetensors package."""

from pathlib import Path

import torch
from safetensors.torch import save_file

FLOATS = [[1.5, -0.0, 2.0**-20], [float("inf"), float("nan"), -256]]
arrays = {name: torch.tensor(FLOATS, dtype=getattr(torch, name)) for name in ["float64", "float32", "float16", "bfloat16"]}
arrays |= {name: torch.tensor([-128, 127], dtype=getattr(torch, name)) for name in ["int64", "int32", "int16", "int8"]}
arrays |= {name: torch.tensor([0, 255], dtype=getattr(torch, name)) for name in ["uint64", "uint32", "uint16", "uint8"]}
arrays |= {"bool": torch.tensor([True, False]), "large": torch.tensor([-(2**60), 2**31]), "scalar": torch.tensor(3.0), "empty": torch.zeros(0, 2)}
save_file(arrays, Path(__file__).parents[1] / "fixtures/numpy/types.safetensors", {"format": "pt", "naïve": "yes"})
