"""Finds the kernel of a call's gradient. A library usually has it, and any other is compiled when first
needed."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from .. import _native
from .._library_cache import open_cached
from .._native import Error, TensorOperator
from ._signature import Attributes, Inputs, Signature, name_of
from ._sources import Source

if TYPE_CHECKING:
    from opweave_codegen.model import Operator as Spec


@dataclass(frozen=True)
class _Kernel:
    operator: TensorOperator
    input_count: int
    output_of: dict[int, int]
    """For the position of each float input, the output that is its gradient."""
    twins: dict[int, int]
    """For some positions, an earlier one that has the same gradient if it has the same shape and type."""


class CallKey(NamedTuple):
    input_types: tuple[Any, ...]
    seed_types: tuple[Any, ...]
    is_on_gpu: bool
    has_empty_input: bool


def key_of(inputs: Inputs, seeds: Sequence[Any]) -> CallKey:
    tensors = [item for item in inputs if item is not None and type(item) is not list]
    return CallKey(
        tuple([getattr(item, "dtype", None) for item in inputs]),
        tuple([None if seed is None else seed.dtype for seed in seeds]),
        tensors[0].is_cuda,
        0 in map(torch.numel, tensors),
    )


def _kernel_for(operator: TensorOperator, key: CallKey) -> _Kernel | None:
    """None if the operator does not take the call's types."""
    signature, seeds = Signature(operator), [dtype for dtype in key.seed_types if dtype is not None]
    count = len(signature.inputs) - len(seeds)
    given = [*key.input_types, *[None] * (count - len(key.input_types)), *seeds]
    for variant in signature.variants:
        if all(dtype is None or name_of(dtype) == name for dtype, name in zip(given, variant, strict=False)):
            floats = [position for position, name in enumerate(variant[:count]) if "float" in name]
            twins = {
                floats[output]: floats[twin] for output, twin in enumerate(signature.twins) if twin != output
            }
            return _Kernel(
                operator, count, {position: output for output, position in enumerate(floats)}, twins
            )
    return None


class Gradients:
    def __init__(self, forward: TensorOperator, signature: Signature, source: Source) -> None:
        self._prebuilt = forward.gradient()
        self._signature = signature
        self._source = source
        self._kernels: dict[CallKey, _Kernel] = {}

    def compute(
        self,
        inputs: Inputs,
        attributes: Attributes,
        seeds: Sequence[Any],
        positions: Sequence[int],
        may_share: bool,
    ) -> list[Any]:
        """The gradients of the inputs at these positions.

        `seeds` are the gradients of the outputs, with None for an output that is no float.
        With `may_share`, equal gradients are one tensor, as those of PyTorch's sum are.
        """
        key = key_of(inputs, seeds)
        given = [seed for seed in seeds if seed is not None]
        if key.has_empty_input and any(
            not any(map(torch.numel, group)) for group in (given, [inputs[at] for at in positions])
        ):
            return [inputs[position].new_zeros(inputs[position].shape) for position in positions]
        kernel = self._kernels.get(key) or self._find(key)
        operands = (*inputs, *[None] * (kernel.input_count - len(inputs)), *given)
        shared = {
            position: twin
            for position, twin in (kernel.twins.items() if may_share else ())
            if twin in positions
            and position in positions
            and key.input_types[position] == key.input_types[twin]
            and inputs[position].shape == inputs[twin].shape
        }
        computed = [position for position in positions if position not in shared]
        outputs = sum([1 << kernel.output_of[position] for position in computed])
        results = kernel.operator.run(operands, attributes, torch.get_num_threads(), outputs)
        return [results[computed.index(shared.get(at, at))] for at in positions] if shared else results

    def _find(self, key: CallKey) -> _Kernel:
        # A library's prebuilt gradient needs a seed for every output that may be a float.
        is_usual = not key.has_empty_input and all(
            dtype is not None or not any("float" in variant[place] for variant in self._signature.variants)
            for place, dtype in enumerate(key.seed_types, start=len(self._signature.inputs))
        )
        if self._prebuilt and is_usual and (kernel := _kernel_for(self._prebuilt, key)):
            self._kernels[key] = kernel
        else:
            compile_gradients([(self, key)])
        return self._kernels[key]

    def _derive(self, key: CallKey) -> "Spec":
        from opweave_codegen.gradient.operator import Call, NoGradientError, gradient_of

        name, (inputs, seeds, _, has_empty_input) = self._signature.name, key
        spec = self._source.spec_of(self._signature.info.unique_name)
        if spec is None:
            raise Error(
                f"{name} has no gradient: only a formula has one, and an old library must be built again"
            )
        binding = {type_.name: (type_.floats or type_.elements)[0] for type_ in spec.signature.value_types}
        for output, dtype in zip(spec.signature.outputs, seeds, strict=False):
            others = (item for item in output.type.elements if item not in output.type.floats)
            binding[output.type.name] = next(others) if dtype is None else name_of(dtype)
        for position, dtype in enumerate(inputs):
            if dtype is not None:
                binding[spec.signature.inputs[min(position, len(spec.signature.inputs) - 1)].type.name] = (
                    name_of(dtype)
                )
        try:
            return gradient_of(
                spec,
                Call(tuple(binding.items()), len(inputs) - inputs.count(None), len(seeds), has_empty_input),
            )
        except NoGradientError as reason:
            raise Error(f"{name} has no gradient: {reason}") from None


def compile_gradients(calls: Sequence[tuple[Gradients, CallKey]]) -> None:
    """Into one library, which is much quicker than one for each. All the calls are on one kind of device."""
    from opweave_codegen.builder.command import build_operators
    from opweave_codegen.diagnostics import CommandError

    derived = [owner._derive(key) for owner, key in calls]

    def compile_to(library: Path) -> None:
        names = ", ".join(dict.fromkeys(operator.name for operator in derived))
        print(f"opweave: compiling the gradient of {names}", file=sys.stderr, flush=True)
        try:
            build_operators(derived, library, cuda=calls[0][1].is_on_gpu, only_for=_native.instruction_set())
        except CommandError as error:
            raise Error(f"the gradient of {names} must be compiled: {error}") from None

    texts = [text for source in dict.fromkeys(owner._source for owner, _ in calls) for text in source.texts()]
    wanted = repr([(owner._signature.info.unique_name, key) for owner, key in calls]).encode()
    operators = open_cached([wanted, *texts], compile_to, TensorOperator.of_library)
    for (owner, key), operator in zip(calls, operators, strict=True):
        kernel = _kernel_for(operator, key)
        assert kernel is not None
        owner._kernels[key] = kernel
