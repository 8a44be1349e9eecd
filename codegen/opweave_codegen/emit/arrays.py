"""Lists, free strings and tensors as attributes, spelt in C++."""

import numpy as np

from ..model import Attribute, AttributeSetting
from . import cpp_text

ITEM_TYPES = {"ints": "int64_t", "floats": "float", "strings": "std::string_view"}


def _view(text: str) -> str:
    return f"std::string_view({cpp_text.string(text)}, {len(text.encode(errors='replace'))})"


def items(setting: AttributeSetting) -> list[str]:
    """Those of a list."""
    assert isinstance(setting, tuple)
    return [
        _view(item)
        if isinstance(item, str)
        else cpp_text.real(item, "F")
        if isinstance(item, float)
        else cpp_text.integer(item)
        for item in setting
    ]


def owner_type(attribute: Attribute) -> str:
    """What a caller gives."""
    types = {"string": "std::string_view", "tensor": "opweave::runtime::Tensor"}
    return types.get(attribute.kind) or f"std::vector<{ITEM_TYPES[attribute.kind]}>"


def literal(attribute: Attribute, setting: AttributeSetting) -> str:
    """Of the owner's type, for anything but a tensor that is given."""
    assert not isinstance(setting, np.ndarray)
    if isinstance(setting, str):
        return _view(setting)
    return f"{owner_type(attribute)}{{{', '.join(items(setting))}}}"


def value_of(owner: str) -> str:
    """An AttributeValue that lasts to the end of its statement."""
    return f"opweave::runtime::ArrayValue(opweave::runtime::ArrayOf({owner}))"


def reader(attribute: Attribute, slot: str) -> tuple[str, str]:
    """The type and the expression by which an operator reads an AttributeValue."""
    if attribute.kind == "string":
        return "std::string_view", f"TextAttribute({slot})"
    if attribute.kind == "tensor":
        return "const Tensor*", f"TensorAttribute({slot})"
    item = ITEM_TYPES[attribute.kind]
    return f"std::span<const {item}>", f"ListAttribute<{item}>({slot})"
