"""Checks a spec whose formula is not elementwise, and finds a sample call for it."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from .. import element_types
from ..evaluate import evaluate
from ..expressions import Formula
from ..load.source import Source
from ..model import MAX_OPERANDS, Operator, Routine, SampleInput, Signature
from .routine import read_sample
from .row_keys import read_row_rules

_SAMPLE_ROW = 256
_MOST_CANDIDATES = 100
_Shape = tuple[int | None, ...]


def read_row_routine(
    source: Source, signature: Signature, formulas: Sequence[Formula], template: Routine | None
) -> Routine | None:
    """None for an elementwise formula. One with more operands than a loop takes runs as a row formula.

    A spec that names a template has that template's rules, and perhaps its sample.
    """
    is_elementwise = all(formula.is_elementwise for formula in formulas)
    if is_elementwise and len(signature.operands) <= MAX_OPERANDS:
        for key in {"sample", "rows"}.intersection(source.get(default={})):
            source.key_error((key,), f"only a row formula or a spec that names a routine has {key!r}")
        for output in (item for item in signature.outputs if item.optional):
            source.key_error(
                ("outputs", output.name), "only a row formula or a routine can have such an operand"
            )
        return None
    kind = f"a formula with over {MAX_OPERANDS} inputs and outputs" if is_elementwise else "a row formula"
    if "transpose" in source.get():
        source.key_error(("transpose",), f"{kind} has no 'transpose'; its shapes follow NumPy's rules")
    for key, operands in (("inputs", signature.inputs), ("outputs", signature.outputs)):
        for operand in operands:
            if operand.variadic or "string" in operand.type.elements:
                source.key_error((key, operand.name), f"{kind} takes no strings, and no variadic operand")
    return Routine(
        row_rules=(template and template.row_rules) or read_row_rules(source, signature, formulas),
        takes_strides=True,
        streams=True,
        sample=template.sample if template else read_sample(source, signature, "sample"),
    )


def _enlarged(shape: Sequence[int]) -> Iterator[_Shape]:
    """Ways to make many long rows of an example's input, the likeliest first."""
    options: list[tuple[int | None, ...]] = [(length,) for length in shape]
    if shape:
        options[0] = (None, shape[0])
        options[-1] = (_SAMPLE_ROW, *options[-1])
    return itertools.product(*options)


def shapes_for_sample(
    operator: Operator, shapes: Sequence[_Shape | None], rows: int
) -> list[tuple[int, ...]]:
    """The outputs' shapes. Raises ValueError if the inputs' do not fit."""
    variant = operator.signature.variants[0]
    inputs = [
        None
        if shape is None
        else np.ones(
            [rows if dim is None else dim for dim in shape],
            element_types.stored_dtype(variant.type_of(operand)),
        )
        for operand, shape in zip(operator.signature.inputs, shapes, strict=True)
    ]
    settings = {
        item.name: 0 if item.default is None else item.default for item in operator.signature.attributes
    }
    return [output.shape for output in evaluate(operator, variant, inputs, settings)]


def _fits(operator: Operator, shapes: Sequence[_Shape | None], rows: int) -> bool:
    try:
        shapes_for_sample(operator, shapes, rows)
    except ValueError:
        return False
    return True


def with_sample(operator: Operator) -> Operator:
    """Tests, benchmarks and tuning need a typical call. If the spec has none, an example suggests one."""
    routine, inputs = operator.routine, operator.signature.inputs
    if not routine or not routine.is_row_formula or routine.sample:
        return operator
    options: list[list[_Shape | None]] = [[(None, _SAMPLE_ROW), (_SAMPLE_ROW,), (None,)] for _ in inputs]
    for place, given in enumerate(operator.examples[0].inputs if operator.examples else ()):
        options[place][:0] = _enlarged(given.shape) if isinstance(given, np.ndarray) else ()
    options = [[None] if operand.host else own for operand, own in zip(inputs, options, strict=True)]
    options[0] = [shape for shape in options[0] if shape and None in shape[:-1]]
    for shapes in itertools.islice(itertools.product(*options), _MOST_CANDIDATES):
        if all(_fits(operator, shapes, rows) for rows in (1, 3)):
            sample = tuple(None if shape is None else SampleInput(shape) for shape in shapes)
            return dataclasses.replace(operator, routine=dataclasses.replace(routine, sample=sample))
    return operator
