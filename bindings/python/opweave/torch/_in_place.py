"""Calls with `out`, which PyTorch must know to be mutations."""

from typing import Any

import torch
from torch.compiler import is_compiling

from .._native import Error, TensorOperator
from ._eager import needs_no_dispatcher
from ._registry import Registry
from ._signature import Attributes, Inputs, Signature

_NOT_AN_OUTPUT = -1


def _as_tensor(number: Any) -> Any:
    """None for what the schema takes as it is. A float stays symbolic in a trace only as a factor of a
    tensor."""
    if isinstance(number, float) and is_compiling():
        return torch.ones((), dtype=torch.float64, device="cpu") * number
    return number if isinstance(number, torch.Tensor) else None


class InPlace:
    """A schema cannot say that an input may be an output too. So such a tensor is passed once, in `out`, and
    `aliases` has its place there. Numeric attributes may be tensors, which a trace does not take for
    constants."""

    def __init__(self, kernel: TensorOperator, signature: Signature, registry: Registry) -> None:
        self._kernel = kernel
        self._signature = signature
        self._numeric = [name for name, kind in signature.kinds.items() if kind in ("float", "int")]
        parameters = signature.schema("Tensor(a!)[] out, int[] aliases, Tensor?[] numbers", all_optional=True)
        self._operator = registry.define(
            "__out", f"({parameters}) -> ()", self._run_registered, lambda *_, **__: None
        )

    def write(self, inputs: Inputs, attributes: Attributes, out: Any) -> Any:
        name = self._signature.name
        targets = list(out) if isinstance(out, tuple | list) else [out]
        if not all(isinstance(target, torch.Tensor) for target in targets):
            raise Error(f"{name}: out must be a tensor, or a tuple with one for each output")
        tensors = [item for item in (*inputs, *targets) if isinstance(item, torch.Tensor)]
        if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
            raise Error(
                f"{name}: a call with out has no gradient, but a tensor requires one; use torch.no_grad()"
            )
        attributes = {key: value for key, value in attributes.items() if key != "outputs"}
        if not is_compiling() and needs_no_dispatcher(tensors):
            self._run(inputs, attributes, targets)
        else:
            self._dispatch(inputs, attributes, targets)
        return targets[0] if len(targets) == 1 else tuple(targets)

    def _dispatch(self, inputs: Inputs, attributes: Attributes, targets: list[Any]) -> None:
        aliases = [_NOT_AN_OUTPUT] * len(inputs)
        for position, value in enumerate(inputs):
            for place, target in enumerate(targets):
                if value is target:
                    aliases[position] = place
        others = tuple(
            [value if alias == _NOT_AN_OUTPUT else None for value, alias in zip(inputs, aliases, strict=True)]
        )
        numbers = [_as_tensor(attributes.get(key)) for key in self._numeric]
        for key, number in zip(self._numeric, numbers, strict=True):
            if number is not None:
                del attributes[key]
        self._operator(
            *self._signature.nested(others, count=len(others)), targets, aliases, numbers, **attributes
        )

    def _run_registered(self, /, *arguments: Any, **attributes: Any) -> None:
        *given, targets, aliases, numbers = arguments
        pairs = zip(self._signature.flattened(given), aliases, strict=True)
        inputs = tuple(value if alias == _NOT_AN_OUTPUT else targets[alias] for value, alias in pairs)
        attributes |= {
            key: value for key, value in zip(self._numeric, numbers, strict=True) if value is not None
        }
        self._run(inputs, attributes, targets)

    def _run(self, inputs: Inputs, attributes: Attributes, targets: list[Any]) -> None:
        self._kernel.run_into(inputs, attributes, torch.get_num_threads(), tuple(targets))
        torch.autograd.graph.increment_version(targets)
