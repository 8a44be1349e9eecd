"""The outputs of a call on tensors that have no elements, and perhaps symbolic lengths."""

from collections.abc import Sequence
from typing import Any

import torch

from .._native import Error, TensorOperator
from ._signature import Attributes, Inputs, Signature, name_of
from ._sources import Source

# As the runtime's shape inference numbers them: -1 is unknown, and symbols count down from here.
_FIRST_SYMBOL = -2


def _infer(
    kernel: TensorOperator, inputs: Inputs, attributes: Attributes, count: int, keeps_symbols: bool
) -> list[tuple[str, list[Any] | None]]:
    """An unknown length is None. Without `keeps_symbols`, the trace holds for these lengths alone."""
    symbols: dict[str, tuple[int, Any]] = {}

    def code(length: Any) -> int:
        if isinstance(length, int) or not keeps_symbols:
            return int(length)
        return symbols.setdefault(str(length), (_FIRST_SYMBOL - len(symbols), length))[0]

    def known(value: Any) -> tuple[str, Sequence[int], Sequence[int] | None] | None:
        if isinstance(value, torch.Tensor):
            return name_of(value.dtype), [code(length) for length in value.shape], None
        return None if value is None else ("int64", [len(value)], value)

    outputs = kernel.infer([known(value) for value in inputs], {**attributes, "outputs": None}, count)
    lengths = dict(symbols.values())
    return [
        (name, None if shape is None else [item if item >= 0 else lengths.get(item) for item in shape])
        for name, shape in outputs
    ]


def fake_outputs(
    kernel: TensorOperator, signature: Signature, source: Source, inputs: Inputs, attributes: Attributes
) -> list[Any]:
    """The runtime's inference checks the call, and gives the types. It can copy a symbolic length, but not
    compute with one, so a formula's shapes may have to come from the formula."""
    count = signature.output_count(attributes)
    symbolic = {name: value for name, value in attributes.items() if isinstance(value, torch.SymInt)}

    def spec() -> Any:
        return source.spec_of(signature.info.unique_name)

    # Reading a hint does not tie the trace to it.
    uses_hints = signature.is_elementwise or (symbolic and spec())
    settings = attributes | {
        name: (value.node.hint or 0) if uses_hints else int(value) for name, value in symbolic.items()
    }
    outputs = _infer(kernel, inputs, settings, count, keeps_symbols=True)
    shapes = [shape for _, shape in outputs]
    is_complete = all(shape is not None and all(length is not None for length in shape) for shape in shapes)
    if not is_complete or (symbolic and not signature.is_elementwise):
        if formula := spec():
            from ._formula_shapes import output_shapes

            shapes = list(output_shapes(formula, signature, inputs, attributes)[:count])
        elif not is_complete:
            shapes = [shape for _, shape in _infer(kernel, inputs, settings, count, keeps_symbols=False)]

    prototype = next(
        value
        for place, value in enumerate(inputs)
        if isinstance(value, torch.Tensor) and not signature.operand_at(place).host
    )
    results = []
    for operand, (name, _), shape in zip(signature.outputs, outputs, shapes, strict=False):
        if shape is None:
            raise Error(
                f"{signature.name} cannot be traced, as only running it tells the rank of {operand.name}; "
                "a C++ body needs 'infer' in its spec"
            )
        lengths = [
            torch.library.get_ctx().new_dynamic_size() if length is None else length for length in shape
        ]
        results.append(prototype.new_empty(lengths, dtype=getattr(torch, name)))
    return results
