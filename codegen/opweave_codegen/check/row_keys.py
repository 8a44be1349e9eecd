"""Reads the key `rows`, which gives a formula the ways in which ONNX's operators choose their axes."""

from collections.abc import Sequence

from ..diagnostics import unknown
from ..expressions import BOOL, INT64, AttributeValue, Constant, Expression, Input, RowKind, RowOperation
from ..load.source import Source
from ..model import Signature
from .row_syntax import LAST_AXIS


def _attribute(source: Source, key: str, kind: str) -> str | None:
    name: str | None = source.get("rows", key)
    known = [
        item
        for item in source.get("attributes", default={})
        if source.get("attributes", item, "type") == kind
    ]
    if name is not None and name not in known:
        source.error(("rows", key), unknown(f"{kind} attribute", name, known))
        return None
    return name


def default_axes(source: Source, signature: Signature, inputs: Sequence[Input]) -> Expression:
    """The axes of reductions and places that have no `axis=`."""
    if first := _attribute(source, "axes_from", "int"):
        return RowOperation(INT64, RowKind.AXES_FROM, (AttributeValue(INT64, first),))
    name = source.get("rows", "axes")
    if name is None:
        return LAST_AXIS
    lists: dict[str, Expression] = {item.name: item for item in inputs if item.type == INT64}
    kinds = {item.name: item.kind for item in signature.attributes if item.kind in ("int", "ints")}
    if kinds.get(name) == "int":
        return RowOperation(INT64, RowKind.AXES, (AttributeValue(INT64, name),))
    lists |= {item: AttributeValue(INT64, item) for item in kinds}
    if name not in lists:
        source.error(("rows", "axes"), unknown("int64 input, or int or ints attribute,", name, lists))
        return LAST_AXIS
    flag = _attribute(source, "none_if_empty", "bool")
    none_if_empty = AttributeValue(BOOL, flag) if flag else Constant(BOOL, False)
    return RowOperation(INT64, RowKind.LISTED_AXES, (lists[name], none_if_empty), name)


def with_axes_dropped(
    source: Source, outputs: tuple[Expression, ...], axes: Expression, names: Sequence[str]
) -> tuple[Expression, ...]:
    """With `keepdims`, each output loses the reduced axes unless that attribute is true."""
    flag = _attribute(source, "keepdims", "bool")
    if flag is None:
        return outputs
    return tuple(
        RowOperation(output.type, RowKind.SQUEEZE, (output, axes, AttributeValue(BOOL, flag)), name)
        for output, name in zip(outputs, names, strict=True)
    )
