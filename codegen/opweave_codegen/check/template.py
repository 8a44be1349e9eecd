"""Holds a spec that names a handwritten template to what that template expects."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ..diagnostics import counted, unknown
from ..load.source import Source
from ..model import Signature

_FLOATS = ("float32", "float16", "bfloat16")


@cache
def _templates() -> dict[str, dict[str, Any]]:
    return dict(yaml.safe_load((Path(__file__).parent.parent / "hot_path_templates.yaml").read_bytes()))


def read_template(source: Source, signature: Signature) -> str | None:
    name: str | None = source.get("template")
    if name is None:
        for operand in signature.inputs:
            if operand.optional or operand.host:
                source.key_error(
                    ("inputs", operand.name), "only a template's inputs can be optional or on the host"
                )
        return None
    for key in {"compute", "broadcast", "transpose"} & source.get().keys():
        source.key_error((key,), f"a spec with a template has no {key!r}")
    if name not in _templates():
        source.error(("template",), unknown("template", name, _templates()))
        return name
    expected = _templates()[name]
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
    for attribute in set(expected["attributes"]) - source.get("attributes", default={}).keys():
        source.error(("template",), f"{name} needs the attribute {attribute!r}")
    return name
