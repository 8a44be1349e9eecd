"""Checks a spec that names a routine against what that routine expects, and reads its samples."""

from collections.abc import Mapping
from typing import Any

from .. import element_types
from ..diagnostics import counted, unknown
from ..expressions import ValueType
from ..load.source import Source
from ..model import Operand, Routine, SampleInput, Signature

_TYPES = {
    "index": ("int32", "int64"),
    "int64": ("int64",),
    "number": element_types.NUMBERS,
    "float": element_types.FLOATS,
}
_KINDS = {"sequence": "sequence", "value": "any"}


def _check_input(source: Source, name: str, operand: Operand, wanted: str, main: ValueType) -> None:
    path = ("inputs", operand.name)
    role = wanted.rstrip("?*")
    if role == "T" and operand.type != main:
        source.error(path, f"{name} needs the type {main} here")
    if not set(operand.type.elements) <= set(_TYPES.get(role, element_types.ALL)):
        source.error(path, f"{name} needs {' or '.join(_TYPES[role])} here")
    if operand.kind != _KINDS.get(role, "tensor"):
        source.key_error(path, f"{name} needs 'kind: {_KINDS.get(role, 'tensor')}' here")
    if operand.variadic != wanted.endswith("*"):
        source.key_error(path, f"{name} needs 'variadic: {str(not operand.variadic).lower()}' here")
    if operand.optional and wanted == role:
        source.key_error(path, f"{name} cannot do without {operand.name}")


def _check_signature(source: Source, name: str, signature: Signature, expected: Mapping[str, Any]) -> None:
    if len(signature.inputs) != len(expected["inputs"]):
        source.error(("template",), f"{name} takes {counted(len(expected['inputs']), 'input')}")
        return
    main = signature.main_variable
    for operand, wanted in zip(signature.inputs, expected["inputs"], strict=True):
        _check_input(source, name, operand, wanted, main)
    allowed = [element for group in expected.get("types", ["any"]) for element in element_types.expand(group)]
    for element in set(main.elements) - set(allowed):
        source.error(("template",), f"{name} does not take {element}")

    marks = "".join("*" if item.variadic else "?" if item.optional else "." for item in signature.outputs)
    wanted_marks = expected.get("outputs", ".")
    if marks.ljust(len(wanted_marks), "?") != wanted_marks:
        words = {".": "required", "?": "optional", "*": "variadic"}
        source.key_error(
            ("outputs",), f"the outputs of {name} are: {', '.join(map(words.__getitem__, wanted_marks))}"
        )

    for output in signature.outputs:
        if output.kind != (kind := expected.get("gives", "tensor")):
            source.key_error(("outputs", output.name), f"{name} needs 'kind: {kind}' here")

    declared = [(item.name, list(item.choices) or item.kind) for item in signature.attributes]
    wanted_attributes = list(expected.get("attributes", {}).items())
    if declared[: len(wanted_attributes)] != wanted_attributes:
        listed = ", ".join(
            f"{key} ({kind if isinstance(kind, str) else ' or '.join(kind)})"
            for key, kind in wanted_attributes
        )
        source.error(("template",), f"{name} needs these attributes first, in this order: {listed}")


def sample_input(written: list[Any] | dict[str, list[Any]]) -> SampleInput:
    def numbers(items: list[Any]) -> tuple[int | None, ...]:
        return tuple(None if item == "n" else int(item) for item in items)

    if isinstance(written, list):
        return SampleInput(numbers(written))
    if "indices" in written:
        return SampleInput(numbers(written["indices"]), holds_indices=True)
    return SampleInput((len(written["values"]),), numbers(written["values"]))


def read_sample(source: Source, signature: Signature, key: str) -> tuple[SampleInput | None, ...]:
    written = source.get(key)
    if written is None or not source.is_intact(key):
        return ()
    names = [operand.name for operand in signature.inputs]
    for name in written.keys() - names:
        source.key_error((key, name), unknown("input", name, names))
    samples: list[SampleInput | None] = []
    for operand in signature.inputs:
        item = written.get(operand.name)
        samples.append(None if item is None else sample_input(item))
        if item is None and not operand.optional:
            source.key_error((key,), f"the sample lacks the input {operand.name}")
        if isinstance(item, dict) and "indices" in item and "int64" not in operand.type.elements:
            source.error((key, operand.name), "only an input that takes int64 can hold indices")
    if any(sample and None in (*sample.shape, *sample.values) for sample in samples) != (key == "sample"):
        source.key_error(
            (key,), "a sample needs the dimension n, which grows with the call; a large one has none"
        )
    return tuple(samples)


def read_routine(source: Source, signature: Signature, expected: Mapping[str, Any]) -> Routine:
    name: str = source.get("template")
    if signature.outputs:
        _check_signature(source, name, signature, expected)
    if source.get("cuda"):
        source.key_error(("cuda",), f"{name} has no CUDA kernel")
    if (name == "reduce") != ("reduction" in source.get()):
        source.error(("template",), "the template reduce, and no other, needs the key 'reduction'")
    offered = expected.get("options", [])
    chosen = source.get("options", default=[])
    for index, option in enumerate(chosen):
        if option not in offered:
            source.error(("options", index), unknown(f"option of {name}", option, offered))
    return Routine(
        implementation=expected.get("runs"),
        is_adapter="runs" in expected,
        takes_strides=expected.get("strides", False),
        is_random=expected.get("random", False),
        reads_only_shapes=expected.get("shapes", False),
        gives_tiles=expected.get("tiles", False),
        permutes=expected.get("permutes", False),
        prepacked=(expected["packs"],) if "packs" in expected else None,
        calls=expected.get("calls"),
        sample=read_sample(source, signature, "sample"),
        large_sample=read_sample(source, signature, "large_sample"),
    )
