"""The functions of `opweave.ops`, as a type stub spells them."""

import math
from dataclasses import dataclass

from ..attribute_text import as_written
from ..model import PYTHON_KEYWORDS, Attribute
from .kernel import Kernel

_ATTRIBUTE_TYPES = {
    "float": "float",
    "int": "int",
    "bool": "bool | int",
    "type": "DTypeLike | int",
    "modifier": "Modifier | str | None",
    "ints": "ArrayLike",
    "floats": "ArrayLike",
    "strings": "ArrayLike",
    "tensor": "ArrayLike",
}


@dataclass(frozen=True)
class Stub:
    name: str
    parameters: list[str]
    result: str
    doc: list[str]
    """Paragraphs that are safe inside a docstring."""


def _attribute(item: Attribute) -> str:
    type_ = _ATTRIBUTE_TYPES.get(item.kind) or f"Literal[{', '.join(map(ascii, item.choices))}]"
    type_ = "str" if item.kind == "string" and (item.ignore_case or not item.choices) else type_
    type_ += " | int" if item.codes else ""
    if item.default is None:
        return f"{item.name}: {type_}"
    is_literal = (
        item.kind != "modifier"
        and not isinstance(item.default, tuple)
        and not (isinstance(item.default, float) and not math.isfinite(item.default))
    )
    default = bool(item.default) if item.kind == "bool" else as_written(item.default)
    return f"{item.name}: {type_} = {ascii(default) if is_literal else '...'}"


def make_stubs(kernels: list[Kernel]) -> list[Stub]:
    stubs = []
    for kernel in kernels:
        if kernel.name != kernel.operator.unique_name:
            continue
        inputs, outputs = kernel.signature.inputs, kernel.signature.outputs
        required = max((index + 1 for index, item in enumerate(inputs) if not item.optional), default=0)
        names = [item.name + "_" * (item.name in PYTHON_KEYWORDS) for item in inputs]
        parameters = [
            f"*{name}: Input" if item.variadic else f"{name}: Input{' = None' * (index >= required)}"
            for index, (name, item) in enumerate(zip(names, inputs, strict=True))
        ]
        keywords = [_attribute(item) for item in kernel.signature.attributes]
        is_open = any(item.optional or item.variadic for item in outputs)
        keywords += ["outputs: int | None = None"] if is_open else []
        has_star = any(item.variadic for item in inputs) or not keywords
        parameters += ["out: Any = None", *([] if has_star else ["*"]), *keywords]
        result = "Array" if len(outputs) == 1 else f"tuple[{', '.join(['Array'] * len(outputs))}]"
        texts = (" ".join(text.split()) for text in kernel.class_doc)
        doc = [text.encode("unicode_escape").decode().replace('"', '\\"') for text in texts]
        is_plain = not is_open and all(item.kind == "tensor" for item in outputs)
        stubs.append(Stub(kernel.name, parameters, result if is_plain else "Any", doc))
    return stubs
