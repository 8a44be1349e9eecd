"""The data of generated tests and benchmarks."""

from dataclasses import dataclass

import numpy as np

from .. import element_types
from ..model import Example, Variant
from ..primitives import Effect
from . import cpp_text
from .kernel import Kernel
from .lanes import keeps_bits
from .row import attribute_value


@dataclass(frozen=True)
class VariantCase:
    label: str
    index: int
    runs_on_cuda: bool
    reference: str
    """The fields of its Reference; empty for a template, whose references are handwritten."""


@dataclass(frozen=True)
class ExampleCase:
    attributes: list[str]
    inputs: list[str]
    outputs: list[str]


def _label(kernel: Kernel, variant: Variant) -> str:
    varying = [
        variant.binding[type_.name] for type_ in kernel.signature.value_types if len(type_.elements) > 1
    ]
    return "_".join(varying or [variant.main_type])


def _reference(kernel: Kernel, variant: Variant) -> str:
    if kernel.operator.template:
        return ""
    formula = kernel.operator.formula_for(variant)
    approximations = sum(node.primitive.effect is Effect.APPROXIMATES for node in formula.applications)
    fields = [f"kEvaluate<{kernel.loop_arguments(variant, declared_types=True)}>", str(approximations)]
    keeps_nan_bits = all(keeps_bits(formula, name, element) for name, element in variant.binding.items())
    return ", ".join([*fields, str(keeps_nan_bits).lower()])


def variant_cases(kernel: Kernel) -> list[VariantCase]:
    return [
        VariantCase(
            _label(kernel, variant), index, kernel.operator.runs_on_cuda(variant), _reference(kernel, variant)
        )
        for index, variant in enumerate(kernel.variants)
    ]


def _braced(values: np.ndarray, element: str) -> str:
    if element == "string":
        texts = [
            f"std::string({cpp_text.string(text)}, {len(text.encode(errors='replace'))})"
            for text in values.flat
        ]
    elif element in element_types.FLOATS:
        texts = [cpp_text.real(float(value)) for value in values.flat]
    else:
        texts = [cpp_text.integer(int(value)) for value in values.flat]
    return f"{{{', '.join(texts)}}}"


def _tensor(values: np.ndarray | None, element: str) -> str:
    if values is None:
        return "Tensor()"
    shape = f"{{{', '.join(map(str, values.shape))}}}"
    if element in element_types.FLOATS:
        return f"Reals({cpp_text.type_code(element)}, {shape}, {_braced(values, element)})"
    return f"Tensor::From<{cpp_text.ELEMENT_TYPES[element]}>({shape}, {_braced(values, element)})"


def example_case(kernel: Kernel, example: Example) -> ExampleCase:
    signature, variant = kernel.signature, example.variant
    outputs = []
    for operand, values, tolerances in zip(
        signature.outputs, example.outputs, example.tolerances, strict=True
    ):
        is_float = variant.type_of(operand) in element_types.FLOATS
        expected = _tensor(values, "float64" if is_float else variant.type_of(operand))
        outputs.append(f"{{{expected}, {_braced(tolerances, 'float64') if is_float else '{}'}}}")
    return ExampleCase(
        attributes=[attribute_value(item, example.attributes[item.name]) for item in signature.attributes],
        inputs=[
            _tensor(values, variant.type_of(item))
            for item, values in zip(signature.inputs, example.inputs, strict=True)
        ],
        outputs=outputs,
    )
