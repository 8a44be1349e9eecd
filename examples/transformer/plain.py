"""The gallery's operators in plain PyTorch, to train the same model beside them."""

import torch
import torch.nn.functional as F
from torch import Tensor


class Plain:
    @staticmethod
    def AddRmsNorm(x: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        total = x + residual
        return F.rms_norm(total, weight.shape, weight, 1e-6), total

    @staticmethod
    def Rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        a, b = x.chunk(2, -1)
        return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)

    @staticmethod
    def MaskedSoftmax(scores: Tensor, mask: Tensor, scale: float) -> Tensor:
        return torch.softmax(scores * scale + mask, -1)

    @staticmethod
    def PackedSwiglu(x: Tensor) -> Tensor:
        gate, value = x.chunk(2, -1)
        return F.silu(gate) * value

    @staticmethod
    def CrossEntropy(x: Tensor, target: Tensor) -> Tensor:
        return F.cross_entropy(x.flatten(0, -2), target.flatten(), reduction="none")
