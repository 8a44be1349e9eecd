"""Every operator as a function: `ops.Where(condition, x, y, out=None)`.

Inputs are NumPy arrays, objects with DLPack or the buffer protocol, or Python numbers and lists, which take
the type of the arrays beside them. Attributes are keyword arguments. An operator with several outputs
returns a tuple, and takes one as `out`. Optional outputs need `outputs=N`, which asks for the first N.
"""

import typing as _typing

from . import _native
from . import catalogue as _catalogue


def _docstring(operator: _catalogue.OperatorInfo) -> str:
    """Starts with the line from which `inspect.signature` reads a built-in function's parameters."""
    # An infinite default has no literal, but 1e999 overflows to it.
    attributes = [name if default is None else f"{name}={default!a}" for name, default in operator.attributes]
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


# Versions come oldest first, so the newest one keeps the name.
_functions = {
    operator.name: _native.make_function(
        operator.domains[0], operator.name, operator.since, _docstring(operator)
    )
    for operator in _catalogue.operators()
}
globals().update(_functions)
__all__ = sorted(_functions)

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Callable[..., _typing.Any]: ...
