"""Tells when a call can bypass PyTorch's dispatcher, which takes most of a small call's time."""

from collections.abc import Iterable
from typing import Any

import torch
from torch._C import (
    _are_functorch_transforms_active,
    _is_any_autocast_enabled,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad, profiler

_PLAIN = (torch.Tensor, torch.nn.Parameter)


def needs_no_dispatcher(operands: Iterable[Any], has_lists: bool = False) -> bool:
    """Whether all are plain tensors on the CPU, or left out, and nothing traces, casts or transforms the
    call."""
    for operand in operands:
        if type(operand) in _PLAIN:
            if not operand.is_cpu or operand.is_neg():
                return False
        elif operand is not None and not (has_lists and type(operand) is list):
            return False
    return not (
        _len_torch_dispatch_stack()
        or _is_torch_function_mode_enabled()
        or _is_any_autocast_enabled()
        or _are_functorch_transforms_active()
        or _is_tracing()
        or profiler._is_profiler_enabled
        or forward_ad._current_level >= 0
    )


def has_tangent(operands: Iterable[Any]) -> bool:
    """Whether forward-mode differentiation is under way on one of them."""
    return forward_ad._current_level >= 0 and any(
        isinstance(item, torch.Tensor) and forward_ad.unpack_dual(item).tangent is not None
        for item in operands
    )
