"""Reads a spec's types, operands and attributes."""

import dataclasses
import keyword

from .. import element_types
from ..diagnostics import unknown
from ..expressions import ValueType, fixed_type
from ..load.document import KeyPath
from ..load.source import Source
from ..model import (
    EVERY_OPSET,
    MAX_ATTRIBUTES,
    MAX_OPERANDS,
    NO_MODIFIER,
    PYTHON_KEYWORDS,
    Attribute,
    Operand,
    Signature,
    Transpose,
)
from .settings import number_or_word, read_setting, unknown_type

MAX_ROUTINE_ATTRIBUTES = 64
MAX_VARIANTS = 256

INVALID = ValueType("an invalid type", ())
"""The type of whatever has been reported already; it causes no further message."""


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
        type_ = fixed_type(type_name) if type_name in element_types.ALL else variables.get(type_name)
        if type_ is None and type_name is not None and not source.is_broken("types"):
            source.error(path, unknown_type(type_name, list(variables)))
        operands.append(_with_options(source, (key, name), Operand(name, type_ or INVALID)))
    for operand in operands[:-1]:
        if operand.variadic:
            source.key_error((key, operand.name), f"only the last of the {key} can be variadic")
    return tuple(operands)


def _read_attribute(source: Source, name: str) -> Attribute | None:
    path = ("attributes", name)
    kind = source.get(*path, "type")
    if kind is None or not all(source.is_intact(*path, key) for key in ("choices", "codes", "other_names")):
        return None
    choices, codes, other_names = (
        tuple(source.get(*path, key, default=())) for key in ("choices", "codes", "other_names")
    )
    if choices and kind != "string":
        source.error(path, "only a string attribute has 'choices'")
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
    if required.is_array and (other_names or ignore_case):
        source.error(
            path, "a list, a tensor or a string without 'choices' has no 'other_names' or 'ignore_case'"
        )
        return None
    if required.sets is not None and kind != "type":
        source.error((*path, "sets"), "only an attribute of type 'type' sets a type variable")
        return None
    if "default" not in source.get(*path):
        return dataclasses.replace(required, default=NO_MODIFIER) if kind == "modifier" else required
    if kind == "tensor" and source.get(*path, "default") != []:
        source.error((*path, "default"), "the only default of a tensor is [], which lets a node leave it out")
        return None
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


def _read_narrow_types(source: Source, variables: dict[str, ValueType]) -> dict[str, tuple[str, ...]]:
    narrow = {}
    for variable, written in source.get("narrow_types", default={}).items():
        path = ("narrow_types", variable)
        if variable not in variables:
            source.key_error(path, unknown("type variable", variable, variables))
        names = [written] if isinstance(written, str) else written or []
        for name in (name for name in names if name not in element_types.NARROW_GROUPS):
            source.error(path, unknown("narrow type", str(name), element_types.NARROW_GROUPS))
        narrow[variable] = tuple(item for name in names for item in element_types.NARROW_GROUPS.get(name, ()))
    return narrow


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
    leaves_types_open = is_routine or source.get("rows", "mixes_floats", default=False)
    signature = Signature(
        inputs,
        outputs,
        attributes,
        since,
        type_since,
        is_routine or has_body,
        leaves_types_open,
        narrow_types=_read_narrow_types(source, variables),
    )

    _check_output_types(source, signature)
    if len(outputs) > MAX_OPERANDS:
        source.key_error(
            ("outputs",), f"an operator has at most {MAX_OPERANDS} outputs; make the last one variadic"
        )
    if len(attributes) > (most := MAX_ROUTINE_ATTRIBUTES if signature.is_routine else MAX_ATTRIBUTES):
        source.key_error(("attributes",), f"this kind of operator has at most {most} attributes")
    if signature.operands and signature.combination_count > MAX_VARIANTS:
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
