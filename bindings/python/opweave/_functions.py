"""Makes the functions of `opweave.ops`."""

from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from opweave_codegen.attribute_text import as_written

from . import _native, catalogue
from .catalogue import OperatorInfo


def _literal(default: object) -> str:
    """As `inspect.signature` can read it: a list for a tuple, and 1e999, which overflows, for an infinity."""
    if isinstance(default, tuple):
        return f"[{', '.join(map(_literal, default))}]"
    text = ascii(as_written(default))
    return {"inf": "1e999", "-inf": "-1e999", "nan": "None"}.get(text, text)


def _docstring(operator: OperatorInfo) -> str:
    """Starts with the line from which `inspect.signature` reads a built-in function's parameters."""
    attributes = [
        name if default is None else f"{name}={_literal(default)}" for name, default in operator.attributes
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


def _function(operator: OperatorInfo) -> Callable[..., Any]:
    return _native.make_function(operator.domains[0], operator.name, operator.since, _docstring(operator))


def functions_of(operators: Iterable[OperatorInfo]) -> dict[str, Callable[..., Any]]:
    """By unique name, which the newest version of an operator keeps."""
    return {
        operator.unique_name: _function(operator)
        for operator in sorted(operators, key=lambda operator: operator.since)
    }


def in_domain(domain: str) -> SimpleNamespace:
    """The functions of one domain, under the names that its nodes have."""
    by_domain: dict[str, dict[str, OperatorInfo]] = {}
    for operator in sorted(catalogue.operators(shadowed=True), key=lambda operator: operator.since):
        for name in operator.domains:
            by_domain.setdefault(name or "ai.onnx", {})[operator.name] = operator
    domain = "ai.onnx" if domain == "" else domain
    if not isinstance(domain, str) or domain not in by_domain:
        raise _native.Error(f"unknown domain {domain!r}; there are {', '.join(sorted(by_domain))}")
    return SimpleNamespace(**{name: _function(operator) for name, operator in by_domain[domain].items()})
