"""Reads the spec of a handwritten operator."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..diagnostics import unknown
from ..load.source import Source
from ..model import AttributeSetting, Routine, Signature
from .routine import read_sample
from .settings import read_setting

_FOREIGN_KEYS = ("compute", "template", "body", "broadcast", "transpose", "options", "reduction")


def implementation_of(source: Source) -> str:
    """The path of the spec under specs/, and of its C++ source under ops/, without an extension."""
    return f"{source.family}/{Path(source.document.file).stem}"


def refuse_handwritten_keys(source: Source) -> None:
    for key in sorted(
        {"traits", "prepacks", "calls", "sample_attributes"}.intersection(source.get(default={}))
    ):
        source.key_error((key,), f"only a handwritten operator has {key!r}")


def _read_prepacked(source: Source, signature: Signature) -> tuple[int, ...] | None:
    written = source.get("prepacks")
    if written is None or not source.is_intact("prepacks"):
        return None
    listed = [written] if isinstance(written, str) else written
    inputs = {operand.name: operand for operand in signature.inputs}
    for name in listed:
        if (operand := inputs.get(name)) is None:
            source.error(("prepacks",), unknown("input", name, inputs))
        elif operand.variadic or operand.attribute or operand.kind != "tensor":
            source.error(
                ("prepacks",), f"{name} cannot be prepacked: it must be one tensor that a node names"
            )
    return tuple(position for position, name in enumerate(inputs) if name in listed)


def _read_sample_attributes(source: Source, signature: Signature) -> Iterator[tuple[str, AttributeSetting]]:
    declared = {item.name: item for item in signature.attributes}
    for name in source.get("sample_attributes", default={}):
        if name not in declared:
            source.key_error(("sample_attributes", name), unknown("attribute", name, declared))
        elif (setting := read_setting(source, ("sample_attributes", name), declared[name])) is not None:
            yield name, setting
    if "sample" in source.get() and not source.get("examples"):
        for name, attribute in declared.items():
            if attribute.default is None and name not in source.get("sample_attributes", default={}):
                source.key_error(
                    ("sample",), f"the sample needs {name!r} in 'sample_attributes', or an example"
                )


def read_handwritten(source: Source, signature: Signature) -> Routine:
    for key in _FOREIGN_KEYS:
        if key in source.get():
            source.key_error((key,), f"a handwritten operator has no {key!r}")
    if source.get("cuda") and "prepacks" in source.get():
        source.key_error(("cuda",), "a handwritten operator with 'prepacks' runs on the CPU only")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", Path(source.document.file).stem):
        source.key_error(
            ("handwritten",), "the file's name becomes a C++ name; write it as in gather_nd.yaml"
        )
    traits = source.get("traits", default=[])
    if "has_channels_last_form" in traits and not any(
        (item.name, item.kind) == ("channels_last", "bool") for item in signature.attributes
    ):
        source.key_error(("traits",), "'has_channels_last_form' needs a bool attribute 'channels_last'")
    return Routine(
        implementation=implementation_of(source),
        takes_strides="reads_strides" in traits,
        is_random="random" in traits,
        reads_only_shapes="reads_only_shapes" in traits,
        gives_tiles="takes_epilogue" in traits,
        is_view="is_view" in traits,
        permutes="permutes" in traits,
        reshapes="reshapes" in traits,
        streams="streams" in traits,
        has_channels_last_form="has_channels_last_form" in traits,
        checks_at_load="checks_at_load" in traits,
        prepacked=_read_prepacked(source, signature),
        calls=source.get("calls"),
        sample=read_sample(source, signature, "sample"),
        large_sample=read_sample(source, signature, "large_sample"),
        sample_attributes=tuple(_read_sample_attributes(source, signature)),
    )
