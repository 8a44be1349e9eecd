"""A case for each spec, beside ONNX Runtime if that has the operator. A new spec needs nothing here."""

import math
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


def _shapes(samples: list[SampleInput], elements: int) -> list[Shape]:
    first = next(sample.shape for sample in samples if None in sample.shape)
    growing = -(-elements // math.prod(dim or 1 for dim in first))
    return [tuple(dim or growing for dim in sample.shape) for sample in samples]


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
    return f"{', '.join(outputs)} = {name}({', '.join('abcdefgh'[: len(operands)])})"


def case_of(operator: Operator, element_type: str, samples: list[SampleInput]) -> Case:
    operands = [operand for operand, _ in typical_inputs(operator)]
    other_types = {
        index: "int64" if "int64" in item.type.elements else item.type.elements[0]
        for index, item in enumerate(operands)
        if element_type not in item.type.elements
    }
    given = {
        index: np.array(sample.values, other_types.get(index, element_type))
        for index, sample in enumerate(samples)
        if sample.values
    }
    attributes = _attributes(operator, element_type)
    is_defined = True
    if operator.is_elementwise:
        probe = [np.full(1, 0.5, other_types.get(index, element_type)) for index in range(len(operands))]
        is_defined = not np.isnan(getattr(ops, operator.unique_name)(*probe, **attributes)).any()
    return Case(
        operator.unique_name,
        element_type,
        " ".join(str(list(item.shape)).replace("None", "n").replace(" ", "") for item in samples),
        lambda elements: _shapes(samples, elements),
        Recipe(_onnx_text(operator, operands, attributes)),
        attributes,
        other_types,
        given,
        interval=(0.05, 0.95) if is_defined else (1.05, 1.95),
        suite="every operator",
        mixes_elements=operator.is_handwritten,
    )


def sampled_operators() -> Iterator[Operator]:
    """The newest version of each operator that has a typical call."""
    for operator in {item.unique_name: item for item in builtin_catalogue().operators()}.values():
        routine = operator.routine
        # A case can omit only trailing inputs, and an input with given values cannot grow with the size.
        leading = routine.sample[: len(typical_inputs(operator))] if routine else ()
        if any(sample is None or None in sample.values for sample in leading):
            continue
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
