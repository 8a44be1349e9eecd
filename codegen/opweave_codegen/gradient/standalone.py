"""A gradient as an operator of its own, which gets the generated tests and the GPU checks."""

import dataclasses

from ..check.row_formula import shapes_for_sample
from ..model import Operator, SampleInput, Variant
from .operator import Call, gradient_of


def _sample(operator: Operator, variant: Variant) -> tuple[SampleInput | None, ...]:
    """The operator's own, and then the float outputs that it gives. Empty for an elementwise operator."""
    given = operator.routine.sample if operator.routine else ()
    if not given:
        return ()
    shapes = [None if item is None else item.shape for item in given]
    few, more = (shapes_for_sample(operator, shapes, rows) for rows in (2, 3))
    seeds = (
        SampleInput(
            tuple(length if length == other else None for length, other in zip(first, second, strict=True))
        )
        for output, first, second in zip(operator.signature.outputs, few, more, strict=True)
        if variant.type_of(output) in output.type.floats
    )
    return (*given, *seeds)


def standalone_gradient(operator: Operator, variant: Variant) -> Operator:
    derived, name = gradient_of(operator, Call(tuple(variant.binding.items()))), f"{operator.name}Gradient"
    assert derived.routine is not None
    routine = dataclasses.replace(derived.routine, sample=_sample(operator, variant))
    return dataclasses.replace(derived, name=name, unique_name=name, routine=routine)
