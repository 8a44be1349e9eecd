"""Calls with `out`, which PyTorch must know to be mutations."""

from typing import Any

import torch
from torch.compiler import is_compiling

from .._native import Error, TensorOperator
from ._eager import needs_no_dispatcher
from ._numbers import pack, unpack
from ._registry import Registry
from ._signature import Attributes, Inputs, Signature, one_or_several

_NOT_AN_OUTPUT = -1


class InPlace:
    """A schema cannot say that an input may be an output too. So such a tensor is passed once, in `out`, and
    `aliases` gives each input's index there."""

    def __init__(self, kernel: TensorOperator, signature: Signature, registry: Registry) -> None:
        self._kernel = kernel
        self._signature = signature
        parameters = signature.schema("Tensor(a!)[] _out, int[] _aliases", all_optional=True)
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
        return one_or_several(targets)

    def _dispatch(self, inputs: Inputs, attributes: Attributes, targets: list[Any]) -> None:
        aliases = [_NOT_AN_OUTPUT] * len(inputs)
        for position, value in enumerate(inputs):
            for place, target in enumerate(targets):
                if value is target:
                    aliases[position] = place
        others = tuple(
            [value if alias == _NOT_AN_OUTPUT else None for value, alias in zip(inputs, aliases, strict=True)]
        )
        numbers, settings = pack(attributes)
        self._operator(
            *self._signature.nested(others, count=len(others)), targets, aliases, numbers, **settings
        )

    def _run_registered(self, /, *arguments: Any, **attributes: Any) -> None:
        targets, aliases, numbers = self._signature.after_inputs(arguments, 3)
        pairs = zip(self._signature.flattened(arguments), aliases, strict=True)
        inputs = tuple(value if alias == _NOT_AN_OUTPUT else targets[alias] for value, alias in pairs)
        self._run(inputs, unpack(numbers, attributes, self._signature.kinds), targets)

    def _run(self, inputs: Inputs, attributes: Attributes, targets: list[Any]) -> None:
        if not torch.is_inference_mode_enabled() and any(target.is_inference() for target in targets):
            raise Error(f"{self._signature.name}: an inference tensor can be written in inference mode alone")
        self._kernel.run_into(inputs, attributes, torch.get_num_threads(), tuple(targets))
        torch.autograd.graph.increment_version(targets)
