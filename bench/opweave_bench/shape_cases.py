"""Each spec's typical call, and variations of it with shapes on which a kernel is likely to be slow."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator

from opweave import Error, ops
from opweave_codegen.model import Operator, SampleInput

from . import spec_cases
from .case import Case

ELEMENTS = 1 << 18
_Variation = Callable[[list[SampleInput]], list[SampleInput]]


def _replaced(samples: list[SampleInput], old: set[int], new: Callable[[int], int]) -> list[SampleInput]:
    """Equal lengths usually have to stay equal, so a length changes wherever it stands."""

    def replaced(item: SampleInput) -> SampleInput:
        lengths = tuple(new(dim) if dim in old else dim for dim in spec_cases.lengths_of(item))
        if None in item.values:
            return dataclasses.replace(item, values=lengths)
        return item if item.values else dataclasses.replace(item, shape=lengths)

    return [replaced(item) for item in samples]


def _lengths(samples: list[SampleInput]) -> list[int]:
    free = [item for item in samples if not item.values or None in item.values]
    return [dim for item in free for dim in spec_cases.lengths_of(item) if dim and dim > 1]


def _with_rows(length: int) -> _Variation:
    """Sets the first input's last fixed length."""
    return lambda samples: _replaced(samples, set(_lengths(samples[:1])[-1:]), lambda _: length)


def _with_outputs(length: int) -> _Variation:
    """Sets the greatest length that the first input lacks, such as a product's columns."""

    def vary(samples: list[SampleInput]) -> list[SampleInput]:
        others = sorted(set(_lengths(samples)) - set(_lengths(samples[:1])))
        return _replaced(samples, set(others[-1:]), lambda _: length)

    return vary


def _narrow(samples: list[SampleInput]) -> list[SampleInput]:
    few_outputs = _with_outputs(3)(samples)
    return _with_rows(7)(few_outputs) if few_outputs != samples else samples


def _odd(samples: list[SampleInput]) -> list[SampleInput]:
    return _replaced(samples, {dim for dim in _lengths(samples) if dim > 4}, lambda dim: dim | 1)


def _broadcast(length: int, others: tuple[int | None, ...]) -> _Variation:
    def vary(samples: list[SampleInput]) -> list[SampleInput]:
        if sum(bool(item.shape) for item in samples) < 2:
            return samples
        return [SampleInput((None, length)), *(SampleInput(item.shape and others) for item in samples[1:])]

    return vary


_ROUTINE_VARIATIONS: dict[str, _Variation] = {
    "odd lengths": _odd,
    "rows of 1": _with_rows(1),
    "rows of 3": _with_rows(3),
    "rows of 17": _with_rows(17),
    "rows of 4099": _with_rows(4099),
    "1 output": _with_outputs(1),
    "3 outputs": _with_outputs(3),
    "rows of 7, 3 outputs": _narrow,
}
_ELEMENTWISE_VARIATIONS: dict[str, _Variation] = {
    "rows of 3": _broadcast(3, (3,)),
    "rows of 17": _broadcast(17, (None, 1)),
}


def _is_valid(case: Case) -> bool:
    if max(map(math.prod, case.shapes(1))) > 4 * ELEMENTS:
        return False
    try:
        getattr(ops, case.operator)(*case.arguments(case.make_inputs(1024)), **case.attributes)
    except Error:
        return False
    return True


def _cases_of(operator: Operator) -> Iterator[Case]:
    elements = operator.signature.main_variable.elements
    element_type = next((name for name in ("float32", "uint8", "bool") if name in elements), None)
    if element_type is None:
        return
    typical = [sample for _, sample in spec_cases.typical_inputs(operator)]
    variations = _ELEMENTWISE_VARIATIONS if operator.is_elementwise else _ROUTINE_VARIATIONS
    varied = {name: samples for name, vary in variations.items() if (samples := vary(typical)) != typical}
    modes = [
        {"mode": choice}
        for item in operator.signature.attributes
        if item.name == "mode"
        for choice in item.choices
    ]
    for (name, samples), settings in itertools.product({"typical": typical, **varied}.items(), modes or [{}]):
        case = spec_cases.case_of(operator, element_type, samples, **settings)
        if case.recipe.onnx and _is_valid(case):
            yield dataclasses.replace(case, layout=f"{name}: {case.layout}")


def shape_cases() -> Iterator[Case]:
    """A layout starts with the name of its variation, and a colon."""
    for operator in spec_cases.sampled_operators():
        yield from _cases_of(operator)
