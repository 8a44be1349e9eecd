"""Reads the spec of a handwritten operator."""

import re
from pathlib import Path

from ..diagnostics import unknown
from ..load.source import Source
from ..model import Routine, Signature
from .routine import read_sample

_FOREIGN_KEYS = ("compute", "template", "body", "broadcast", "transpose", "options", "reduction")


def implementation_of(source: Source) -> str:
    """The path of the spec under specs/, and of its C++ source under ops/, without an extension."""
    return f"{source.family}/{Path(source.document.file).stem}"


def refuse_handwritten_keys(source: Source) -> None:
    for key in sorted({"traits", "prepacks", "calls"}.intersection(source.get(default={}))):
        source.key_error((key,), f"only a handwritten operator has {key!r}")


def read_handwritten(source: Source, signature: Signature) -> Routine:
    for key in _FOREIGN_KEYS:
        if key in source.get():
            source.key_error((key,), f"a handwritten operator has no {key!r}")
    if source.get("cuda"):
        source.key_error(("cuda",), "a handwritten operator runs on the CPU only")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", Path(source.document.file).stem):
        source.key_error(
            ("handwritten",), "the file's name becomes a C++ name; write it as in gather_nd.yaml"
        )
    inputs = [operand.name for operand in signature.inputs]
    prepacked = source.get("prepacks")
    if prepacked is not None and prepacked not in inputs:
        source.error(("prepacks",), unknown("input", prepacked, inputs))
    traits = source.get("traits", default=[])
    return Routine(
        implementation=implementation_of(source),
        takes_strides="reads_strides" in traits,
        is_random="random" in traits,
        reads_only_shapes="reads_only_shapes" in traits,
        gives_tiles="takes_epilogue" in traits,
        permutes="permutes" in traits,
        packed_input=inputs.index(prepacked) if prepacked in inputs else None,
        calls=source.get("calls"),
        sample=read_sample(source, signature, "sample"),
        large_sample=read_sample(source, signature, "large_sample"),
    )
