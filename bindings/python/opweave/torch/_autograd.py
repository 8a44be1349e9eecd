"""Connects an operator's gradient to autograd. Only the inputs are saved."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import torch

from .._native import Error, TensorOperator
from ._eager import needs_no_dispatcher
from ._gradients import Gradients
from ._numbers import unpack
from ._registry import Registry
from ._signature import Attributes, Inputs, Signature
from ._sources import Source


class _Call(NamedTuple):
    """What the backward pass needs besides the saved tensors."""

    lists: list[list[int] | None]
    tensor_count: int
    attributes: Attributes
    outputs: list[tuple[Any, Any]]
    """The shape and type of each."""


def _save(
    ctx: Any, inputs: Inputs, attributes: Attributes, outputs: Sequence[Any], numbers: Any = None
) -> None:
    tensors = [None if type(item) is list else item for item in inputs]
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*tensors, numbers)
    ctx.call = _Call(
        [item if type(item) is list else None for item in inputs],
        sum([item is not None for item in tensors]),
        attributes,
        [(item.shape, item.dtype) for item in outputs],
    )


class Autograd:
    """`apply(attributes, *inputs)` is for calls that bypass the dispatcher, and returns a tuple."""

    def __init__(
        self,
        kernel: TensorOperator,
        signature: Signature,
        source: Source,
        registry: Registry,
        operator: Any,
        run: Callable[[Inputs, Attributes], list[Any]],
    ) -> None:
        self._signature = signature
        self.gradients = Gradients(kernel, signature, source)
        parameters = signature.schema("Tensor?[] _incoming, int[] _wanted")
        self._operator = registry.define(
            "__backward", f"({parameters}) -> Tensor[]", self._run_registered, self._fake
        )
        registry.differentiate(operator, self._backward_registered, self._save_registered)
        registry.differentiate(self._operator, self._refuse_second_derivative)

        def forward(ctx: Any, attributes: Attributes, *inputs: Any) -> tuple[Any, ...]:
            outputs = run(inputs, attributes)
            _save(ctx, inputs, attributes, outputs)
            return tuple(outputs)

        def backward(ctx: Any, *incoming: Any) -> tuple[Any, ...]:
            return None, *self._backward(ctx, incoming, ctx.needs_input_grad[1:])

        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        function: Any = type(signature.info.unique_name, (torch.autograd.Function,), methods)
        self.apply: Callable[..., tuple[Any, ...]] = function.apply

    def _save_registered(
        self, ctx: Any, arguments: Sequence[Any], attributes: Attributes, output: Any
    ) -> None:
        outputs = output if isinstance(output, tuple | list) else [output]
        _save(
            ctx,
            self._signature.flattened(arguments),
            attributes,
            outputs,
            *self._signature.after_inputs(arguments, 1),
        )

    def _backward_registered(self, ctx: Any, *incoming: Any) -> Inputs:
        signature = self._signature
        needs = [need is True for need in signature.flattened(ctx.needs_input_grad)]
        results = self._backward(ctx, incoming[0] if signature.has_optional_outputs else incoming, needs)
        for_numbers = [None] * (len(ctx.needs_input_grad) - len(signature.inputs))
        return *signature.nested(tuple(results), count=ctx.call.tensor_count), *for_numbers

    def _backward(self, ctx: Any, incoming: Sequence[Any], needs: Sequence[bool]) -> list[Any]:
        lists, _, attributes, outputs = ctx.call
        *tensors, numbers = ctx.saved_tensors
        inputs = tuple(
            [listed if tensor is None else tensor for tensor, listed in zip(tensors, lists, strict=True)]
        )
        seeds = list(incoming)
        for place, (shape, dtype) in enumerate(outputs):
            if not dtype.is_floating_point:
                seeds[place] = None
            elif seeds[place] is None or seeds[place]._is_zerotensor():
                seeds[place] = inputs[needs.index(True)].new_zeros((), dtype=dtype).expand(shape)
            elif seeds[place].layout is not torch.strided:
                seeds[place] = seeds[place].to_dense()
        if self._signature.transposes(attributes):
            order = self._signature.permutation
            seeds = [
                seed if seed is None else seed.movedim(tuple(range(len(order))), order) for seed in seeds
            ]
        if "outputs" in attributes:
            attributes = {name: value for name, value in attributes.items() if name != "outputs"}
        wanted = [position for position, need in enumerate(needs) if need]
        if (
            numbers is None
            and not torch.is_grad_enabled()
            and needs_no_dispatcher((*inputs, *seeds), has_lists=True)
        ):
            results = self.gradients.compute(inputs, attributes, seeds, wanted, may_share=True)
        else:
            flags = {
                name: bool(value)
                for name, value in attributes.items()
                if self._signature.kinds.get(name) == "bool" and value is not None
            }
            results = self._operator(
                *self._signature.nested(inputs), seeds, wanted, numbers, **attributes | flags
            )
        found = iter(results)
        return [next(found) if need else None for need in needs]

    def _run_registered(self, /, *arguments: Any, **attributes: Any) -> list[Any]:
        signature = self._signature
        seeds, wanted, numbers = signature.after_inputs(arguments, 3)
        settings = unpack(numbers, attributes, signature.kinds)
        return self.gradients.compute(
            signature.flattened(arguments), settings, seeds, wanted, may_share=False
        )

    def _fake(self, /, *arguments: Any, **_: Any) -> list[Any]:
        inputs, (_seeds, wanted) = (
            self._signature.flattened(arguments),
            self._signature.after_inputs(arguments, 2),
        )
        return [inputs[position].new_empty(inputs[position].shape) for position in wanted]

    def _refuse_second_derivative(self, *_: Any) -> NoReturn:
        raise Error(f"{self._signature.name} has no second derivative")
