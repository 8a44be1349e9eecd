"""Makes the functions of `opweave.ops`."""

from collections.abc import Callable, Iterable
from typing import Any

from opweave_codegen.attribute_text import as_written

from . import _native
from .catalogue import OperatorInfo


def _docstring(operator: OperatorInfo) -> str:
    """Starts with the line from which `inspect.signature` reads a built-in function's parameters."""
    # An infinite default has no literal, but 1e999 overflows to it.
    attributes = [
        name if default is None else f"{name}={as_written(default)!a}"
        for name, default in operator.attributes
    ]
    attributes = [
        text.replace("=inf", "=1e999").replace("=-inf", "=-1e999").replace("=nan", "=None")
        for text in attributes
    ]
    inputs = [
        name if index < operator.required_inputs else f"{name}=None"
        for index, name in enumerate(operator.inputs)
    ]
    if operator.required_outputs < len(operator.outputs):
        attributes.append("outputs=None")
    parameters = [*inputs, "out=None", *(["*", *attributes] if attributes else [])]
    if operator.variadic:
        parameters = [*inputs[:-1], f"*{operator.inputs[-1]}", "out=None", *attributes]
    text = f"{operator.doc}\n\nTypes: {', '.join(operator.types)}."
    return f"{operator.name}({', '.join(parameters)})\n--\n\n{text}"


def functions_of(operators: Iterable[OperatorInfo]) -> dict[str, Callable[..., Any]]:
    """By name, which the newest version of an operator keeps."""
    return {
        operator.name: _native.make_function(
            operator.domains[0], operator.name, operator.since, _docstring(operator)
        )
        for operator in sorted(operators, key=lambda operator: operator.since)
    }
