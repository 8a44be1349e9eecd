"""An operator as a function of tensors, and its registration with PyTorch."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from typing import Any

import torch
from torch import _C, get_num_threads, is_grad_enabled
from torch.compiler import is_compiling

from .._native import Error, TensorOperator
from ._autograd import Autograd
from ._eager import has_tangent, needs_no_dispatcher
from ._fake import fake_outputs
from ._in_place import InPlace
from ._numbers import PACKED, pack, unpack
from ._registry import Registry
from ._signature import Attributes, Inputs, Signature, one_or_several
from ._sources import BuiltIn, Source

registered: list["Operator"] = []
# Attributes that the backward pass can keep as they are.
_IMMUTABLE = frozenset({bool, int, float, str})


def _value_of(attribute: Any) -> Any:
    return attribute.item() if isinstance(attribute, torch.Tensor) else attribute


class Operator:
    """Called as a function of `opweave.ops` is, on tensors. `default` is its operator in `torch.ops`."""

    def __init__(self, kernel: TensorOperator, signature: Signature, source: Source) -> None:
        self.__name__ = signature.info.unique_name
        self.__doc__ = signature.info.doc
        self.signature = signature
        self.source = source
        self._kernel = kernel
        self._wanted = (1 << signature.info.required_outputs) - 1
        needs_binding = signature.has_optional_outputs or any(item.is_list for item in signature.inputs)
        # The number of inputs with which a call can skip `bind`, or -1 if none can.
        self._plain_count = (
            -1 if needs_binding or "type" in signature.kinds.values() else len(signature.inputs)
        )

        registry = Registry(source.namespace, self.__name__)
        outputs = (
            "Tensor[]"
            if signature.has_optional_outputs
            else f"({', '.join(['Tensor'] * len(signature.outputs))})"
        )
        parameters = signature.schema(more_attributes="int? outputs=None" * signature.has_optional_outputs)
        self.default = registry.define("", f"({parameters}) -> {outputs}", self._run_registered, self._fake)
        registry.promote_under_autocast(self.default, self._promoted)
        self._autograd = Autograd(kernel, signature, source, registry, self.default, self._run)
        self._in_place = InPlace(kernel, signature, registry)
        registered.append(self)

    def __repr__(self) -> str:
        return f"<opweave.torch operator {self.__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.source.reduce(self.__name__)

    def __deepcopy__(self, memo: object) -> "Operator":
        return self

    def __call__(self, /, *inputs: Any, out: Any = None, **attributes: Any) -> Any:
        is_plain = not is_compiling() and out is None and len(inputs) == self._plain_count
        if not (
            is_plain and needs_no_dispatcher(inputs) and _IMMUTABLE.issuperset(map(type, attributes.values()))
        ):
            inputs, attributes = self.signature.bind(inputs, attributes)
            if out is not None:
                return self._in_place.write(inputs, attributes, out)
            if is_compiling() or not needs_no_dispatcher(inputs, has_lists=True):
                return self._dispatch(inputs, attributes)
            attributes = {name: _value_of(item) for name, item in attributes.items()}
        if is_grad_enabled() and _C._any_requires_grad(*inputs):
            return one_or_several(self._autograd.apply(attributes, *inputs))
        return one_or_several(self._run(inputs, attributes))

    def _dispatch(self, inputs: Inputs, attributes: Attributes) -> Any:
        if not is_compiling() and has_tangent(inputs):
            raise Error(f"{self.__name__} has no forward-mode derivative")
        # Attributes of these kinds may decide a shape, so they cannot stay tensors.
        kinds = ("bool",) if self.signature.is_elementwise else ("bool", "int")
        attributes = {
            name: _value_of(item) if self.signature.kinds.get(name) in kinds else item
            for name, item in attributes.items()
        }
        numbers, settings = pack(attributes)
        results = self.default(*self.signature.nested(inputs), numbers, **settings)
        return one_or_several(results) if self.signature.has_optional_outputs else results

    def _run(self, inputs: Inputs, attributes: Attributes) -> list[Any]:
        wanted = self._wanted
        if "outputs" in attributes and self.signature.has_optional_outputs:
            wanted = (1 << self.signature.output_count(attributes)) - 1
            attributes = {**attributes, "outputs": None}
        return self._kernel.run(inputs, attributes, get_num_threads(), wanted)

    def _as_returned(self, results: list[Any]) -> Any:
        return results if self.signature.has_optional_outputs else one_or_several(results)

    def _run_registered(self, /, *arguments: Any, **attributes: Any) -> Any:
        signature = self.signature
        (numbers,) = signature.after_inputs(arguments, 1)
        return self._as_returned(
            self._run(signature.flattened(arguments), unpack(numbers, attributes, signature.kinds))
        )

    def _fake(self, /, *arguments: Any, **attributes: Any) -> Any:
        inputs = self.signature.flattened(arguments)
        attributes |= dict.fromkeys((attributes.pop(PACKED, None) or "").split(), 0)
        return self._as_returned(fake_outputs(self._kernel, self.signature, self.source, inputs, attributes))

    def _promoted(self, arguments: Sequence[Any]) -> Inputs:
        """Floats that must have one type get the widest among them, or float32 if the operator lacks that."""
        signature = self.signature
        inputs = list(signature.flattened(arguments))
        sharing: dict[str, list[int]] = {}
        for position, value in enumerate(inputs):
            if isinstance(value, torch.Tensor) and value.is_floating_point():
                sharing.setdefault(signature.operand_at(position).type, []).append(position)
        for positions in sharing.values():
            dtypes = {inputs[position].dtype for position in positions}
            dtype = reduce(torch.promote_types, dtypes)
            if dtype != torch.float64 and not signature.takes(positions[0], dtype):
                dtype = torch.float32
            for position in positions:
                inputs[position] = inputs[position].to(dtype)
        return *signature.nested(tuple(inputs)), *signature.after_inputs(arguments, 1)


def newest_operators(kernels: Iterable[TensorOperator], source: Source) -> dict[str, Operator]:
    """By name, those that PyTorch can call. It would take a built-in random one for a pure function."""
    described = sorted(
        ((kernel, Signature(kernel)) for kernel in kernels), key=lambda pair: pair[1].info.since
    )
    newest = {signature.info.unique_name: (kernel, signature) for kernel, signature in described}
    return {
        name: Operator(kernel, signature, source)
        for name, (kernel, signature) in newest.items()
        if signature.fits_pytorch and not (signature.is_random and isinstance(source, BuiltIn))
    }


@cache
def built_in_operators() -> dict[str, Operator]:
    return newest_operators(TensorOperator.built_in(), BuiltIn())


def built_in_operator(name: str) -> Operator:
    return built_in_operators()[name]
