"""The data of generated tests and benchmarks."""

from dataclasses import dataclass

import numpy as np

from .. import element_types
from ..model import Attribute, AttributeSetting, Example, Operand, Variant
from ..primitives import Effect
from . import arrays, cpp_text
from .kernel import Kernel
from .lanes import keeps_bits
from .row import attribute_value
from .row_program import sweep_arguments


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
    """One for each tensor, of a sequence too."""
    output_count: int


def _label(kernel: Kernel, variant: Variant) -> str:
    varying = [
        variant.binding[type_.name] for type_ in kernel.signature.varying_types if len(type_.elements) > 1
    ]
    return "_".join(varying or [variant.main_type])


def _reference(kernel: Kernel, variant: Variant) -> str:
    if kernel.operator.template:
        return ""
    if kernel.programs:
        sweeps = (
            sweep_arguments(sweep, functor, variant, is_reference=True)
            for sweep, functor in kernel.sweeps(variant)
        )
        return f".sweeps = kSweeps<{', '.join(f'kEvaluate<{arguments}>' for arguments in sweeps)}>"
    formula = kernel.operator.formula_for(variant)
    approximations = sum(node.primitive.effect is Effect.APPROXIMATES for node in formula.applications)
    fields = [f"kEvaluate<{kernel.loop_arguments(variant, declared_types=True)}>", str(approximations)]
    keeps_nan_bits = all(keeps_bits(formula, name, element) for name, element in variant.binding.items())
    reads_numerals = any(variant.binding.get(node.operand_type.name) == "string" for node in formula.casts)
    return ", ".join([*fields, str(keeps_nan_bits).lower(), *(["true"] if reads_numerals else [])])


def variant_cases(kernel: Kernel) -> list[VariantCase]:
    """Empty for a routine that has no sample call."""
    if kernel.operator.routine and not kernel.operator.routine.sample:
        return []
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


def _tensor(values: np.ndarray, element: str) -> str:
    shape = f"{{{', '.join(map(str, values.shape))}}}"
    if element in element_types.FLOATS:
        return f"Reals({cpp_text.type_code(element)}, {shape}, {_braced(values, element)})"
    return f"Tensor::From<{cpp_text.ELEMENT_TYPES[element]}>({shape}, {_braced(values, element)})"


def _input_values(operand: Operand, given: np.ndarray | list[np.ndarray] | None, element: str) -> list[str]:
    if given is None:
        return ["Tensor()"]
    tensors = [_tensor(values, element) for values in (given if isinstance(given, list) else [given])]
    return (
        [f"Sequence({{{', '.join(tensors)}}}, {cpp_text.type_code(element)})"]
        if operand.kind == "sequence"
        else tensors
    )


def _setting(attribute: Attribute, setting: AttributeSetting) -> str:
    if isinstance(setting, np.ndarray):
        return arrays.value_of(_tensor(setting, "string" if setting.dtype == object else setting.dtype.name))
    if attribute.is_array:
        return arrays.value_of(arrays.literal(attribute, setting))
    return attribute_value(attribute, setting)


def example_case(kernel: Kernel, example: Example) -> ExampleCase:
    signature, variant = kernel.signature, example.variant
    outputs = []
    for operand, values, tolerances in example.outputs:
        element = variant.type_of(operand)
        is_float = element in element_types.FLOATS
        expected = _tensor(values, "float64" if is_float else element)
        slack = _braced(tolerances, "float64") if is_float else "{}"
        outputs.append(f"{{{cpp_text.type_code(element)}, {expected}, {slack}}}")
    return ExampleCase(
        attributes=[_setting(item, example.attributes[item.name]) for item in signature.attributes],
        inputs=[
            text
            for operand, given in zip(signature.inputs, example.inputs, strict=True)
            for text in _input_values(operand, given, variant.type_of(operand))
        ],
        outputs=outputs,
        output_count=1 if signature.outputs[0].kind == "sequence" else len(outputs),
    )
