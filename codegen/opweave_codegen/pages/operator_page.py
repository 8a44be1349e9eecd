"""What an operator's page says, ready for its template."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..attribute_text import as_written
from ..emit.kernel import Kernel
from ..gradient.operator import Call, NoGradientError, gradient_of
from ..model import EVERY_OPSET, Attribute, AttributeSetting, Example, Operand
from .mathematics import mathml

_BROADCASTS = {
    "multidirectional": "NumPy's rules. An output has the broadcast shape of the inputs that it reads.",
    "unidirectional": "The other inputs are broadcast to the shape of the first.",
    "features": "The other inputs are broadcast to the shape of the first. A node's list that has the "
    "length of axis 1 instead repeats along the elements.",
    "none": "None: all inputs have one shape.",
}


def text(words: object) -> str:
    """Markdown that shows as these very characters, on one line."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(words).split()))


def _literal(array: np.ndarray) -> str:
    def spell(item: Any) -> str:
        if isinstance(item, list):
            return f"[{', '.join(map(spell, item))}]"
        if isinstance(item, str):
            return ascii(item).replace("`", r"\x60")
        if not isinstance(item, float):
            return str(item)
        digits = f"{item:.7g}".replace("inf", "np.inf").replace("nan", "np.nan")
        # As an integer, a zero would lose its sign.
        return "-0.0" if digits == "-0" else digits

    return spell((array.astype(np.float64) if "float" in array.dtype.name else array).tolist())


def _array(array: np.ndarray) -> str:
    dtype = {"object": "object", "bool": "bool", "bfloat16": "ml_dtypes.bfloat16"}.get(array.dtype.name)
    dtype = dtype or f"np.{array.dtype.name}"
    return f"np.array({_literal(array)}, {dtype})" if array.size else f"np.zeros({array.shape}, {dtype})"


def _setting(setting: AttributeSetting) -> str:
    return _array(setting) if isinstance(setting, np.ndarray) else _literal(np.array(setting, object))


@dataclass(frozen=True)
class OperatorPage:
    """One opset version."""

    kernel: Kernel
    is_built_in: bool

    @property
    def formulas(self) -> list[tuple[str, list[str]]]:
        """Each label with its equations."""
        operator = self.kernel.operator
        names = [operand.name for operand in operator.signature.outputs]
        return [(formula.label, mathml(formula, names)) for formula in operator.formulas]

    @property
    def gradient(self) -> list[str]:
        """Its equations for the first float that it takes; none if it has no gradient."""
        operator = self.kernel.operator
        binding = tuple(
            (type_.name, (type_.floats or type_.elements)[0]) for type_ in operator.signature.value_types
        )
        try:
            # The form for empty inputs has no scaling by a count of copies, which would only be clutter here.
            derived = gradient_of(operator, Call(binding, input_count=2, has_empty_input=True))
        except NoGradientError:
            return []
        return mathml(derived.formulas[0], [operand.name for operand in derived.signature.outputs])

    @property
    def broadcasting(self) -> str:
        operator = self.kernel.operator
        if operator.is_row_formula:
            return "NumPy's rules. A reduced axis stays, with length 1; its number stands under the sign."
        return _BROADCASTS[operator.broadcast] if operator.formulas else "It is not elementwise."

    def types_on(self, device: str, elements: tuple[str, ...]) -> list[str]:
        operator = self.kernel.operator
        on_cuda = operator.cuda or (not self.is_built_in and operator.may_run_on_cuda)
        since = operator.signature.type_since
        return [
            f"{element} (opset {since[element]})" if element in since else element
            for element in elements
            if device == "cpu" or (on_cuda and element != "string")
        ]

    @staticmethod
    def default_of(attribute: Attribute) -> object:
        return as_written(attribute.default)

    @staticmethod
    def notes(item: Operand | Attribute) -> str:
        notes = [item.doc]
        if isinstance(item, Attribute):
            notes += [f"One of {', '.join(item.choices)}." * bool(item.choices)]
            return " ".join([*notes, f"Also called {', '.join(item.other_names)}." * bool(item.other_names)])
        notes += ["May be repeated." * item.variadic, "Optional." * item.optional, "On the host." * item.host]
        notes += [
            f"{item.default!r} if left out." if item.default is not None else "",
            "A sequence." * (item.kind == "sequence"),
            "A map, which is a dict in Python." * (item.kind == "map"),
        ]
        if item.attribute:
            opsets = "" if item.attribute_before == EVERY_OPSET else f" before opset {item.attribute_before}"
            notes.append(f"A node gives it as the attribute {item.attribute}{opsets}.")
        return " ".join(notes)

    def python_example(self, example: Example) -> list[str]:
        signature = self.kernel.signature
        lines, arguments = [], []
        for operand, given in zip(signature.inputs, example.inputs, strict=True):
            if given is not None:
                value = f"[{', '.join(map(_array, given))}]" if isinstance(given, list) else _array(given)
                lines.append(f"{operand.name} = {value}")
            is_spread = isinstance(given, list) and operand.variadic
            arguments.append("None" if given is None else "*" * is_spread + operand.name)
        while arguments[-1:] == ["None"]:
            arguments.pop()
        settings = {item.name: example.attributes[item.name] for item in signature.attributes}
        arguments += [
            f"{item.name}={_setting(settings[item.name])}"
            for item in signature.attributes
            if repr(settings[item.name]) != repr(item.default)
        ]
        shown = list(dict.fromkeys(operand for operand, _, _ in example.outputs))
        if any(operand.optional for operand in shown):
            arguments.append(f"outputs={signature.outputs.index(shown[-1]) + 1}")
        elif shown and shown[-1].variadic:
            arguments.append(f"outputs={len(example.outputs)}")
        lines.append(f"result = opweave.ops.{self.kernel.operator.unique_name}({', '.join(arguments)})")
        return lines + [f"# {operand.name}: {_literal(values)}" for operand, values, _ in example.outputs]
