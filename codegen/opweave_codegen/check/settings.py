"""Reads the values that a spec writes: numbers, type names and the settings of attributes."""

import dataclasses
import math
from typing import Any

import numpy as np

from .. import element_types
from ..diagnostics import unknown
from ..load.document import KeyPath
from ..load.source import Source
from ..model import LIST_ITEMS, Attribute, AttributeSetting


def number_or_word(value: Any) -> Any:
    """Lets a number be written as inf, -inf or nan, as in a formula, as well as YAML's way."""
    is_word = isinstance(value, str) and value.lower().lstrip("+-") in ("inf", "infinity", "nan")
    return float(value) if is_word and value[1] not in "+-" else value


def unknown_type(name: str, others: list[str]) -> str:
    if name.lower() in element_types.OTHER_SPELLINGS:
        return f"unknown type {name!r}; did you mean {element_types.OTHER_SPELLINGS[name.lower()]!r}?"
    if name.lower().startswith(("float8", "float6", "float4", "complex")) or name in (
        "int4",
        "uint4",
        "int2",
        "uint2",
    ):
        return f"type {name!r} is not supported yet"
    return unknown("type", name, [*others, *element_types.ALL])


def _read_list(source: Source, path: KeyPath, attribute: Attribute) -> AttributeSetting | None:
    written = source.get(*path)
    if not isinstance(written, list):
        source.error(path, f"{attribute.name} must be a list, not {written!r}")
        return None
    each = dataclasses.replace(attribute, name=f"each of {attribute.name}", kind=LIST_ITEMS[attribute.kind])
    read = [read_setting(source, (*path, index), each) for index in range(len(written))]
    items = tuple(item for item in read if isinstance(item, float | int | str))
    return items if len(items) == len(read) else None


def _read_tensor(source: Source, path: KeyPath, name: str) -> np.ndarray | None:
    written = source.get(*path)
    if not isinstance(written, dict) or len(written) != 1:
        source.error(path, f"{name} must be a type and its values, as in {{float32: [1, 2]}}")
        return None
    ((element, values),) = written.items()
    if element not in element_types.ALL:
        source.key_error((*path, element), unknown_type(element, []))
        return None
    # The rows of a ragged list stay lists, which no type holds.
    nested = np.array(values, dtype=object)
    leaves = [leaf if element == "string" else number_or_word(leaf) for leaf in nested.flat]
    for leaf in leaves:
        if not element_types.holds(element, leaf):
            source.error((*path, element), f"{leaf!r} is not a value of type {element}")
            return None
    return np.array(leaves, element_types.stored_dtype(element)).reshape(nested.shape)


def read_setting(source: Source, path: KeyPath, attribute: Attribute) -> AttributeSetting | None:
    """An attribute's value as a node would hold it, or None after reporting that it does not fit."""
    value = source.get(*path)
    if attribute.kind in LIST_ITEMS:
        return _read_list(source, path, attribute)
    if attribute.kind == "tensor":
        return () if value == [] else _read_tensor(source, path, attribute.name)
    if attribute.is_array:
        if isinstance(value, str):
            return value
        source.error(path, f"{attribute.name} must be text, not {value!r}; put it in quotes")
    elif attribute.kind == "string":
        if value in attribute.choices:
            return str(value)
        source.error(path, unknown(f"choice of {attribute.name}", str(value), attribute.choices))
    elif attribute.kind == "modifier":
        source.error(path, f"{attribute.name} is a modifier, which a spec cannot write down")
    elif attribute.kind == "type":
        if value in (*element_types.ALL, "undefined"):
            return str(value)
        source.error(path, unknown_type(str(value), []))
    elif attribute.kind == "float":
        if element_types.holds("float32", number_or_word(value)) or _rounds_to_float32(value):
            return float(np.float32(number_or_word(value)))
        source.error(path, f"{attribute.name} must be a number in the range of float32, not {value!r}")
    elif element_types.holds("int64", value) or (attribute.kind == "bool" and isinstance(value, bool)):
        return int(value)
    else:
        wanted = "true or false" if attribute.kind == "bool" else "a whole number"
        source.error(path, f"{attribute.name} must be {wanted}, not {value!r}")
    return None


def _rounds_to_float32(value: Any) -> bool:
    """The usual decimal for float32's largest value is a little above it."""
    with np.errstate(over="ignore"):
        return isinstance(value, float) and math.isfinite(np.float32(value))
