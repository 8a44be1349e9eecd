"""Python's numbers in a trace. One that changes from call to call must not be taken for a constant."""

from collections.abc import Mapping
from typing import Any

import torch
from torch.compiler import is_dynamo_compiling

PACKED = "_packed"
"""The parameter that names the attributes whose values are in a tensor."""


def _varies(number: Any) -> bool:
    """Whether `torch.compile` holds this float as a symbol."""
    if not (is_dynamo_compiling() and isinstance(number, float)):
        return False
    from torch.fx.experimental.symbolic_shapes import has_static_value

    return not has_static_value(number)


def as_tensor(number: Any, dtype: Any = torch.float64, device: Any = "cpu") -> Any:
    """A float stays a symbol only as a factor of a tensor."""
    if isinstance(number, torch.Tensor):
        return number.detach().to(device, dtype)
    if _varies(number):
        return (torch.ones((), dtype=torch.float64, device=device) * number).to(dtype)
    return torch.tensor(number, dtype=dtype, device=device)


def pack(attributes: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Moves the attributes that are tensors or symbolic floats into one tensor, which is None if there are
    none."""
    names = [name for name, value in attributes.items() if isinstance(value, torch.Tensor) or _varies(value)]
    rest = {name: value for name, value in attributes.items() if name not in names}
    if not names:
        return None, rest
    return torch.stack([as_tensor(attributes[name]) for name in names]), {**rest, PACKED: " ".join(names)}


def unpack(numbers: Any, attributes: Mapping[str, Any], kinds: Mapping[str, str]) -> dict[str, Any]:
    settings = dict(attributes)
    if names := settings.pop(PACKED, None):
        for name, value in zip(names.split(), numbers.tolist(), strict=True):
            settings[name] = int(value) if kinds[name] != "float" and value.is_integer() else value
    return settings
