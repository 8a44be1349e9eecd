"""What the tests of opweave.torch share."""

import math
from functools import cache

import pytest
import torch

import opweave.torch
from helpers import ROOT
from opweave_bench.row_cases import row_cases

ODD_ROW_CASES = [
    pytest.param(case, marks=[pytest.mark.exhaustive] * (case.elements > 3e6)) for case in row_cases(odd=1)
]


@cache
def gallery():
    return opweave.torch.define(ROOT / "examples/gallery")


def normal(*shape, dtype=torch.float64, seed=0):
    generator = torch.Generator().manual_seed(seed + 31 * math.prod(shape) + len(shape))
    return torch.randn(shape, generator=generator, dtype=torch.float64).to(dtype).requires_grad_()


def listed(results):
    return list(results) if isinstance(results, tuple | list) else [results]


def gradients(function, *inputs, **attributes):
    """Of each input that requires one, for seeded gradients of the outputs that bfloat16 holds exactly."""
    outputs = [item for item in listed(function(*inputs, **attributes)) if item.requires_grad]
    seeds = [
        normal(*item.shape, dtype=torch.bfloat16, seed=100 + place).detach().to(item.dtype)
        for place, item in enumerate(outputs)
    ]
    leaves = [item for item in inputs if getattr(item, "requires_grad", False)]
    return torch.autograd.grad(outputs, leaves, seeds, materialize_grads=True)


def in_float64(tensor):
    if not tensor.is_floating_point():
        return tensor
    return tensor.detach().double().requires_grad_(tensor.requires_grad)


def assert_gradients_match(ours, reference, *inputs, **attributes):
    """The reference runs in float64. Sums cancel, so the error goes with the largest value."""
    expected = gradients(reference, *map(in_float64, inputs))
    for found, wanted, leaf in zip(
        gradients(ours, *inputs, **attributes),
        expected,
        [item for item in inputs if item.requires_grad],
        strict=True,
    ):
        assert (found.dtype, found.shape) == (leaf.dtype, leaf.shape)
        slack = {torch.float64: 1e-11, torch.float32: 2e-5}.get(leaf.dtype, torch.finfo(leaf.dtype).eps)
        size = wanted.abs().max().item() if wanted.numel() else 0
        torch.testing.assert_close(found.double(), wanted, rtol=0, atol=slack * max(size, 0.01))


def opcheck(operator, *inputs, **attributes):
    inputs, attributes = operator.signature.bind(inputs, attributes)
    torch.library.opcheck(operator.default, operator.signature.nested(inputs), attributes)
