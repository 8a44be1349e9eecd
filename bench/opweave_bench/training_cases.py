"""The gallery's row formulas, forward and backward, beside eager PyTorch and `torch.compile`."""

import ctypes
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch

import opweave.torch
from opweave import Error, _native, get_threads

from .measure import best_time, race
from .memory import reset_peak, status_bytes
from .results import Result
from .row_cases import RowCase, as_tensor


def _listed(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple) else [results]


def _peak_bytes(call: Callable[[], Any]) -> int:
    """The peak of resident memory that one call adds, after the allocators have released their caches."""
    _native.free_waiting_blocks()
    ctypes.CDLL(None).malloc_trim(0)
    reset_peak()
    before = status_bytes("VmRSS")
    call()
    return status_bytes("VmHWM") - before


def _require_agreement(case: RowCase, peer: str, theirs: Any, ours: Any) -> None:
    for found, wanted in zip(ours, theirs, strict=True):
        # A chain in bfloat16 rounds after each step.
        slack = 2.0**-4 if found.dtype == torch.bfloat16 else 1e-4
        if (found.float() - wanted.float()).norm() > slack * wanted.float().norm():
            raise Error(f"{peer} disagrees with opweave on the gradient of {case.operator}, {case.layout}")


def measure(
    case: RowCase, element_type: str, gallery: SimpleNamespace, seconds: float, rounds: int
) -> tuple[Result, dict[str, int]]:
    """The times, and each library's peak memory. All allocate their outputs and gradients."""
    torch.set_num_threads(get_threads())
    torch.compiler.reset()
    inputs = [as_tensor(torch, array) for array in case.make_inputs(element_type)]
    leaves = [tensor.requires_grad_() for tensor in inputs[: case.trained_inputs]]
    forwards = {
        "ours": partial(getattr(gallery, case.operator), *inputs, **case.attributes),
        "torch": partial(case.torch, torch, *inputs),
        "torch.compile": partial(torch.compile(case.torch, dynamic=False), torch, *inputs),
    }
    seeds = [torch.randn_like(output) for output in _listed(forwards["ours"]())]

    def forward_and_backward(forward: Callable[[], Any]) -> Any:
        return torch.autograd.grad(_listed(forward()), leaves, seeds)

    calls = {name: partial(forward_and_backward, forward) for name, forward in forwards.items()}
    for name, call in list(calls.items())[1:]:
        _require_agreement(case, name, call(), calls["ours"]())
    peaks = {name: _peak_bytes(call) for name, call in calls.items()}
    times = dict(zip(calls, race(list(calls.values()), rounds, seconds), strict=True))
    return Result(
        "training", case.operator, element_type, case.layout, case.elements, times.pop("ours"), times
    ), peaks


def call_overhead(gallery: SimpleNamespace, seconds: float) -> dict[str, tuple[float, float]]:
    """Our time for a call on 64 elements, and that of an operator with the same schema that does nothing."""
    library = torch.library.Library("opweave_bench", "FRAGMENT")
    x = torch.ones(64)
    times = {}
    for operator, count in (
        (opweave.torch.ops.Add, 2),
        (opweave.torch.ops.Softmax, 1),
        (gallery.AddRmsNorm, 3),
    ):
        name = operator.__name__
        library.define(f"{name}({', '.join(f'Tensor input_{place}' for place in range(count))}) -> ()")
        library.impl(name, lambda *_: None, "CPU")
        empty = getattr(torch.ops.opweave_bench, name).default
        ours, theirs = (best_time(partial(function, *[x] * count), seconds) for function in (operator, empty))
        times[name] = ours, theirs
    return times
