"""Reads a spec whose operator is the user's own C++ function."""

from pathlib import Path

from ..load.source import Source
from ..model import Body, Routine, Signature
from .routine import read_sample
from .signature import read_type_variables


def read_body(source: Source, signature: Signature) -> Routine:
    for key in {"compute", "template", "broadcast", "transpose", "options", "reduction", "large_sample"}:
        if key in source.get():
            source.key_error((key,), f"a spec with a body has no {key!r}")
    if source.get("cuda"):
        source.key_error(("cuda",), "a body runs on the CPU only")
    for item in signature.attributes:
        if item.kind == "modifier":
            source.key_error(("attributes", item.name), "a body cannot take a modifier")
    for key, operands in (("inputs", signature.inputs), ("outputs", signature.outputs)):
        for operand in operands:
            is_open = key == "outputs" and (operand.optional or operand.variadic)
            if is_open or operand.kind != "tensor":
                source.key_error(
                    (key, operand.name), "a body takes tensors, and gives a fixed number of them"
                )

    header = Path(source.document.file).parent / source.get("body", "header", default="")
    if source.is_intact("body") and not header.is_file():
        source.error(("body", "header"), f"there is no file {header}")
    elif not str(header.resolve()).isprintable() or set('"\\') & set(str(header.resolve())):
        source.error(("body", "header"), f"C++ cannot include a path such as {str(header.resolve())!r}")
    used = {type_.name for type_ in signature.value_types}
    declared = [type_ for type_ in read_type_variables(source).values() if type_.name in used]
    body = Body(
        header.resolve(),
        source.get("body", "function", default="?"),
        variables=tuple(type_.name for type_ in declared if len(type_.elements) > 1),
        all_variables=tuple(type_.name for type_ in declared),
        infer=source.get("body", "infer"),
    )
    return Routine(sample=read_sample(source, signature, "sample"), body=body)
