"""Checks a spec that names a template against what that template expects."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ..diagnostics import counted, unknown
from ..emit.cpp_text import camel_case
from ..load.source import Source
from ..model import Routine, Signature
from .routine import sample_input

_FLOATS = ("float32", "float16", "bfloat16")


@cache
def _templates() -> dict[str, dict[str, dict[str, Any]]]:
    return dict(yaml.safe_load((Path(__file__).parent.parent / "hot_path_templates.yaml").read_bytes()))


def routine_named(name: str | None) -> dict[str, Any] | None:
    """What a routine of the CPU alone expects of a spec; None for any other name."""
    return _templates()["routines"].get(name or "")


def equivalent_spec(name: str | None) -> str | None:
    """The path of the built-in spec whose formula a template stands for, if there is one."""
    entry = routine_named(name) or _templates()["on_devices"].get(name or "", {})
    return entry.get("like")


def device_routine_named(name: str | None) -> Routine | None:
    """The routine of a template that also runs on CUDA; None for any other name."""
    if name is None or (entry := _templates()["on_devices"].get(name)) is None:
        return None
    return Routine(
        simd_header=entry.get("simd"),
        streams=True,
        is_device_template=True,
        infer=f"Infer{name.title().replace('_', '')}",
        sample=tuple(map(sample_input, entry["sample"])),
    )


def _check_formula_operands(source: Source, signature: Signature) -> None:
    for operand in signature.inputs:
        path = ("inputs", operand.name)
        is_list = operand.name in (source.get("rows", "axes"), source.get("rows", "part_lengths"))
        if operand.host != is_list:
            message = (
                "a list of axes or lengths needs 'host: true'"
                if is_list
                else "only a template's inputs can be on the host"
            )
            source.key_error(path, message)
        if (
            operand.optional
            and not is_list
            and (operand.default is None or "string" in operand.type.elements)
        ):
            source.key_error(
                path, "an optional or variadic input of a formula needs a number as its 'default'"
            )
        if operand.variadic and [item.type for item in signature.operands] != [operand.type] * 3:
            source.key_error(path, "a variadic formula has two inputs and one output, all of one type")


def read_template(source: Source, signature: Signature) -> str | None:
    name: str | None = source.get("template")
    for key in {"compute", "broadcast", "transpose"} & source.get().keys() if name else ():
        source.key_error((key,), f"a spec with a template has no {key!r}")
    if routine_named(name) is not None:
        return name
    for key in {"options", "reduction", "large_sample", *["sample"] * bool(name)}.intersection(
        source.get(default={})
    ):
        source.key_error((key,), f"only a spec that names a routine has {key!r}")
    for item in signature.attributes:
        if item.kind == "modifier":
            source.key_error(
                ("attributes", item.name), "only a spec that names a routine can take a modifier"
            )
    if source.get("inputs") == {}:
        source.error(("inputs",), "the operator needs an input")
    for operand in signature.operands:
        key = "inputs" if operand in signature.inputs else "outputs"
        if (
            operand.kind != "tensor"
            or (operand.variadic and name)
            or (key == "outputs" and ((operand.optional and name) or operand.variadic))
        ):
            source.key_error((key, operand.name), "only a spec that names a routine can have such an operand")
    if name is None:
        _check_formula_operands(source, signature)
        return None
    if name not in _templates()["on_devices"]:
        source.error(
            ("template",), unknown("template", name, [*_templates()["on_devices"], *_templates()["routines"]])
        )
        return name
    expected = _templates()["on_devices"][name]
    if len(signature.inputs) != len(expected["inputs"]) or len(signature.outputs) != 1:
        source.error(("template",), f"{name} takes {counted(len(expected['inputs']), 'input')} and 1 output")
        return name
    for index, (operand, wanted) in enumerate(
        zip(signature.operands, [*expected["inputs"], "T"], strict=True)
    ):
        path = ("inputs" if operand in signature.inputs else "outputs", operand.name)
        allowed = _FLOATS if wanted == "T" else (wanted,)
        if not set(operand.type.elements) <= set(allowed):
            source.error(path, f"{name} needs {' or '.join(allowed)} here")
        if operand.host != (index in expected["host"]):
            source.key_error(path, f"{name} needs 'host: {str(not operand.host).lower()}' here")
        if operand.optional and index not in expected["optional"]:
            source.key_error(path, f"{name} cannot do without {operand.name}")
    for item in signature.attributes if name == "swap_halves" else ():
        if item.name == "side" and "Right" not in (camel_case(choice.lower()) for choice in item.choices):
            source.error(("attributes", "side"), f"{name} needs 'right' among the choices")
    for attribute in set(expected["attributes"]) - source.get("attributes", default={}).keys():
        source.error(("template",), f"{name} needs the attribute {attribute!r}")
    return name
