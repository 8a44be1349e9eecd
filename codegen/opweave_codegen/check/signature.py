"""Reads a spec's types, operands and attributes."""

import dataclasses
import keyword
import math
from typing import Any

import numpy as np

from .. import element_types
from ..diagnostics import unknown
from ..expressions import ValueType
from ..load.document import KeyPath
from ..load.source import Source
from ..model import (
    EVERY_OPSET,
    NO_MODIFIER,
    PYTHON_KEYWORDS,
    Attribute,
    AttributeSetting,
    Operand,
    Signature,
    Transpose,
)

MAX_OPERANDS = 16
MAX_ATTRIBUTES = 16
MAX_VARIANTS = 256

INVALID = ValueType("an invalid type", ())
"""The type of whatever has been reported already; it causes no further message."""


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


def _read_type_list(source: Source, path: KeyPath) -> tuple[str, ...]:
    listed = source.get(*path, default=[])
    places = [path] if isinstance(listed, str) else [(*path, index) for index in range(len(listed))]
    elements: list[str] = []
    for place in places:
        name = source.get(*place)
        if name is not None and not element_types.expand(name):
            source.error(place, unknown_type(name, list(element_types.GROUPS)))
        elements += element_types.expand(name)
    return tuple(dict.fromkeys(elements))


def read_type_variables(source: Source) -> dict[str, ValueType]:
    variables = {}
    for name in source.get("types", default={}):
        if element_types.expand(name):
            source.key_error(("types", name), f"{name!r} is a type already; call the variable T or the like")
        elements = _read_type_list(source, ("types", name))
        variables[name] = (
            ValueType(elements[0] if len(elements) == 1 else name, elements) if elements else INVALID
        )
    return variables


def _with_options(source: Source, path: tuple[str, str], operand: Operand) -> Operand:
    default = number_or_word(source.get(*path, "default"))
    if default is not None and not element_types.holds("float64", default):
        source.error((*path, "default"), f"the default must be a number, not {default!r}")
        default = 0
    form = source.get(*path, "attribute", default=False)
    return dataclasses.replace(
        operand,
        doc=source.get(*path, "doc", default=""),
        optional=source.get(*path, "optional", default=default is not None),
        host=path[0] == "inputs" and source.get(*path, "host", default=False),
        variadic=source.get(*path, "variadic", default=False),
        kind=source.get(*path, "kind", default="tensor"),
        default=None if default is None else float(default),
        attribute=None if form is False else source.get(*path, "attribute", "name", default=operand.name),
        attribute_before=int(source.get(*path, "attribute", "before", default=EVERY_OPSET)),
    )


def _read_operands(source: Source, key: str, variables: dict[str, ValueType]) -> tuple[Operand, ...]:
    operands = []
    for name, written in source.get(key, default={}).items():
        path = (key, name, "type") if isinstance(written, dict) else (key, name)
        type_name = source.get(*path)
        type_ = (
            ValueType(type_name, (type_name,)) if type_name in element_types.ALL else variables.get(type_name)
        )
        if type_ is None and type_name is not None and not source.is_broken("types"):
            source.error(path, unknown_type(type_name, list(variables)))
        operands.append(_with_options(source, (key, name), Operand(name, type_ or INVALID)))
    for operand in operands[:-1]:
        if operand.variadic:
            source.key_error((key, operand.name), f"only the last of the {key} can be variadic")
    return tuple(operands)


def read_setting(source: Source, path: KeyPath, attribute: Attribute) -> AttributeSetting | None:
    """An attribute's value as a node would hold it, or None after reporting that it does not fit."""
    value = source.get(*path)
    if attribute.kind == "string":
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


def _read_attribute(source: Source, name: str) -> Attribute | None:
    path = ("attributes", name)
    kind = source.get(*path, "type")
    if kind is None or not all(source.is_intact(*path, key) for key in ("choices", "codes", "other_names")):
        return None
    choices, codes, other_names = (
        tuple(source.get(*path, key, default=())) for key in ("choices", "codes", "other_names")
    )
    if (kind == "string") != bool(choices):
        source.error(
            path,
            "a string attribute needs 'choices'"
            if kind == "string"
            else "only a string attribute has 'choices'",
        )
        return None
    if codes and len(codes) != len(choices):
        source.error((*path, "codes"), "there must be one code for each choice")
    doc, ignore_case = source.get(*path, "doc", default=""), source.get(*path, "ignore_case", default=False)
    required = Attribute(
        name,
        kind,
        None,
        choices,
        doc,
        ignore_case,
        tuple(map(int, codes)),
        other_names,
        source.get(*path, "sets"),
    )
    if required.sets is not None and kind != "type":
        source.error((*path, "sets"), "only an attribute of type 'type' sets a type variable")
        return None
    if "default" not in source.get(*path):
        return dataclasses.replace(required, default=NO_MODIFIER) if kind == "modifier" else required
    default = read_setting(source, (*path, "default"), required)
    return None if default is None else dataclasses.replace(required, default=default)


def _check_names(source: Source) -> None:
    seen: dict[str, str] = {}
    for key in ("inputs", "attributes", "outputs"):
        for name in source.get(key, default={}):
            if keyword.iskeyword(name):
                source.key_error((key, name), f"{name!r} is a keyword, which a formula cannot use; rename it")
            elif key == "attributes" and name in PYTHON_KEYWORDS:
                source.key_error(
                    (key, name), f"{name!r} is how Python {PYTHON_KEYWORDS[name]}; rename the attribute"
                )
            elif name in seen:
                source.key_error((key, name), f"{name!r} is already among the {seen[name]}; rename one")
            seen.setdefault(name, key)


def _read_type_since(source: Source, since: int, used: set[str]) -> dict[str, int]:
    type_since = {}
    for opset in filter(str.isdecimal, source.get("types_since", default={})):
        if int(opset) <= since:
            source.key_error(
                ("types_since", opset), f"opset {opset} is not later than 'since', which is {since}"
            )
        for element in _read_type_list(source, ("types_since", opset)):
            if element not in used:
                source.error(("types_since", opset), f"no operand has the type {element}; add it to 'types'")
            type_since[element] = int(opset)
    return type_since


def _check_output_types(source: Source, signature: Signature) -> None:
    """A formula's call must tell which variant is meant."""
    known = {operand.type for operand in signature.inputs}
    if source.get("template") or signature.leaves_types_open or not known or INVALID in known:
        return
    open_types = {
        item.type.name for item in signature.outputs if item.type not in known and len(item.type.elements) > 1
    }
    setters = [item for item in signature.attributes if item.sets]
    for setter in setters:
        if setter.sets not in open_types or setter is not setters[0]:
            source.error(
                ("attributes", setter.name, "sets"),
                "one attribute at most sets a type, and that of an output alone",
            )
    for output in signature.outputs:
        if output.type.name in open_types - {item.sets for item in setters}:
            source.error(
                ("outputs", output.name),
                f"no input has the type {output.type}; "
                f"name one type, or add an attribute with 'sets: {output.type}'",
            )


def read_signature(source: Source, is_routine: bool, has_body: bool) -> Signature:
    """Operands with a reported mistake have the type INVALID, and attributes with one are left out."""
    _check_names(source)
    variables = read_type_variables(source)
    inputs = _read_operands(source, "inputs", variables)
    outputs = _read_operands(source, "outputs", variables)
    attributes = tuple(
        filter(None, (_read_attribute(source, name) for name in source.get("attributes", default={})))
    )
    since = int(source.get("since", default=1))
    used = {element for operand in (*inputs, *outputs) for element in operand.type.elements}
    type_since = _read_type_since(source, since, used)
    signature = Signature(
        inputs, outputs, attributes, since, type_since, is_routine or has_body, leaves_types_open=is_routine
    )

    _check_output_types(source, signature)
    if len(signature.operands) > MAX_OPERANDS:
        source.key_error(("inputs",), f"an operator has at most {MAX_OPERANDS} inputs and outputs together")
    if len(attributes) > MAX_ATTRIBUTES:
        source.key_error(("attributes",), f"an operator has at most {MAX_ATTRIBUTES} attributes")
    if (
        signature.operands
        and math.prod(len(type_.elements) for type_ in signature.varying_types) > MAX_VARIANTS
    ):
        source.key_error(("types",), f"the type variables have over {MAX_VARIANTS} combinations")
    return signature


def read_transpose(source: Source, signature: Signature) -> Transpose | None:
    if not source.get("transpose") or not source.is_intact("transpose"):
        return None
    permutation = tuple(int(axis) for axis in source.get("transpose", "permutation"))
    when = source.get("transpose", "when")
    flags = [attribute.name for attribute in signature.attributes if attribute.kind == "bool"]
    if sorted(permutation) != list(range(len(permutation))):
        source.error(
            ("transpose", "permutation"), f"a permutation has each of 0 to {len(permutation) - 1} once"
        )
    elif when is not None and when not in flags:
        source.error(("transpose", "when"), unknown("bool attribute", when, flags))
    else:
        return Transpose(permutation, when)
    return None
