"""A case for each spec, beside ONNX Runtime if that has the operator. A new spec needs nothing here."""

import math
import string
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx

from opweave import ops
from opweave_codegen.check.catalogue import builtin_catalogue
from opweave_codegen.element_types import ONNX_CODES
from opweave_codegen.model import EVERY_OPSET, Operand, Operator, SampleInput

from .case import Case, Recipe, Shape
from .peers import OPSETS

TYPES = ("float32", "float16")


def typical_inputs(operator: Operator) -> list[tuple[Operand, SampleInput]]:
    """The inputs of a typical call. A formula's are all of one length."""
    if operator.routine:
        pairs = zip(operator.signature.inputs, operator.routine.sample, strict=False)
        return [(operand, sample) for operand, sample in pairs if sample]
    return [
        (operand, SampleInput(() if operand.optional and not operand.variadic else (None,)))
        for operand in operator.signature.inputs
    ]


def lengths_of(sample: SampleInput) -> tuple[int | None, ...]:
    """Its shape, or its values if those grow with the call and so are a shape too."""
    return sample.values if None in sample.values else sample.shape


def _grown(samples: list[SampleInput], items: tuple[int | None, ...], elements: int) -> Shape:
    """The items, with n such that the larger of the first growing input and any given shape has that size."""
    growing = [lengths_of(sample) for sample in samples if None in lengths_of(sample)]
    counted = [growing[0], *(sample.values for sample in samples if None in sample.values)]
    n = -(-elements // max(math.prod(dim or 1 for dim in lengths) for lengths in counted))
    return tuple(n if item is None else item for item in items)


def _omitted(operator: Operator) -> tuple[int, ...]:
    sample = operator.routine.sample if operator.routine else ()
    return tuple(at for at, item in enumerate(sample) if item is None and any(sample[at:]))


def _attributes(operator: Operator, element_type: str) -> dict[str, Any]:
    """The required ones, as the first example has them. A cast goes to the other float."""
    required = [item for item in operator.signature.attributes if item.default is None]
    return {
        item.name: onnx.helper.np_dtype_to_tensor_dtype(np.dtype(TYPES[element_type == TYPES[0]]))
        if item.sets
        else operator.examples[0].attributes[item.name]
        for item in required
    } | {
        name: ONNX_CODES.get(str(value), list(value) if isinstance(value, tuple) else value)
        for name, value in operator.sample_attributes.items()
    }


def _onnx_text(operator: Operator, operands: list[Operand], attributes: dict[str, Any]) -> str | None:
    domain = operator.domains[0]
    if domain not in OPSETS or any(
        item.attribute and item.attribute_before == EVERY_OPSET for item in operands
    ):
        return None
    settings = ", ".join(f"{name} = {value!r}".replace("'", '"') for name, value in attributes.items())
    outputs = [
        f"y{index or ''}" for index, item in enumerate(operator.signature.outputs) if not item.optional
    ] or ["y"]
    name = f"{domain}.{operator.name}".lstrip(".") + (f"<{settings}>" if settings else "")
    inputs = list(string.ascii_lowercase[: len(operands)])
    for position in _omitted(operator):
        inputs.insert(position, '""')
    return f"{', '.join(outputs)} = {name}({', '.join(inputs)})"


def case_of(operator: Operator, element_type: str, samples: list[SampleInput], **settings: str) -> Case:
    operands = [operand for operand, _ in typical_inputs(operator)]
    other_types = {
        index: "int64" if "int64" in item.type.elements else item.type.elements[0]
        for index, item in enumerate(operands)
        if element_type not in item.type.elements
    }

    def given(elements: int) -> dict[int, np.ndarray]:
        return {
            index: np.array(_grown(samples, sample.values, elements), other_types.get(index, element_type))
            for index, sample in enumerate(samples)
            if sample.values
        }

    attributes = _attributes(operator, element_type) | settings
    is_defined = True
    if operator.is_elementwise:
        probe = [np.full(1, 0.5, other_types.get(index, element_type)) for index in range(len(operands))]
        is_defined = not np.isnan(getattr(ops, operator.unique_name)(*probe, **attributes)).any()
    return Case(
        operator.unique_name,
        element_type,
        " ".join(
            [
                *(str(list(lengths_of(item))).replace("None", "n").replace(" ", "") for item in samples),
                *settings.values(),
            ]
        ),
        lambda elements: [_grown(samples, sample.shape, elements) for sample in samples],
        Recipe(_onnx_text(operator, operands, attributes)),
        attributes,
        other_types,
        given,
        interval=(0.05, 0.95) if is_defined else (1.05, 1.95),
        suite="every operator",
        mixes_elements=operator.is_handwritten,
        omitted=_omitted(operator),
    )


def sampled_operators() -> Iterator[Operator]:
    """The newest version of each operator that has a typical call."""
    for operator in {item.unique_name: item for item in builtin_catalogue().operators()}.values():
        routine = operator.routine
        if operator.is_elementwise or (routine and routine.sample and not routine.large_sample):
            yield operator


def spec_cases() -> Iterator[Case]:
    """Matrix products, attention and the fused operators that move data have suites of their own."""
    for operator in sampled_operators():
        routine = operator.routine
        if routine and (routine.gives_tiles or (routine.streams and not routine.is_row_formula)):
            continue
        for element_type in TYPES:
            if element_type in operator.signature.main_variable.elements:
                yield case_of(operator, element_type, [sample for _, sample in typical_inputs(operator)])
